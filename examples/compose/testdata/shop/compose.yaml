name: shop
services:
  db:
    image: postgres:18
    environment:
      POSTGRES_PASSWORD: ${DB_PASSWORD}
    volumes:
      - data:/var/lib/postgresql
    healthcheck:
      test: [CMD, pg_isready]
  web:
    image: shop:${TAG}
    env_file: web.env
    ports:
      - "8080:80"
    depends_on:
      db:
        condition: service_healthy
        restart: true
  debug:
    image: busybox
    profiles: [debug]
    network_mode: service:web
volumes:
  data:
