name: layers
include: [included.yaml]
x-common: &common
  restart: unless-stopped
  environment: {LEVEL: "${LEVEL:-info}", PRICE: $$5}
services:
  web:
    <<: *common
    image: web:${TAG}
    env_file: [web.env, {path: absent.env, required: false}]
    ports: ["${PORT:-80}:80"]
    x-owner: nobody
  worker:
    extends: web
    command: [work]
    ports: !reset []
    profiles: [jobs]
  debug:
    image: busybox
    profiles: [debug]
