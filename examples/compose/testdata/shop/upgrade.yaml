services:
  db:
    image: postgres:19
