services:
  web:
    environment: {EXTRA: "1"}
    ports: ["443:443"]
