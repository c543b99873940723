services:
  cache:
    image: redis:8
    command: redis-server --save ""
