name: hooks
x-app: &app
  image: app
  command: serve
  entrypoint: [/init]
  user: app
  privileged: true
  working_dir: /srv
  env_file: app.env
  label_file: /dev/null # its path is hashed, so it must be the same everywhere
  labels: {tier: back}
  environment: {SHARED: same, OWN: service, GIVEN: null}
  dns: [192.0.2.53]
  ulimits: {nofile: 100}
  tmpfs: /run
  extra_hosts: {a.test: 192.0.2.1}
  secrets: [token]
  gpus: all
  volumes: [/data]
services:
  inherits:
    <<: *app
    pre_start: [{command: migrate}, {image: tools}]
  overrides:
    <<: *app
    pre_start:
      - {command: migrate, image: tools, user: root, privileged: false, working_dir: /, environment: {OWN: hook, NEW: 1}, per_replica: true}
  repeats:
    <<: *app
    pre_start:
      - {command: serve, image: app, user: app, privileged: true, working_dir: /srv, environment: [SHARED=same, FROM_FILE=1, GIVEN, UNSET]}
  extended:
    extends: repeats
    pre_start: [{command: seed, environment: {GIVEN: null}}]
  built:
    build: .
    network_mode: none
    pre_start: [{command: migrate}]
secrets:
  token: {environment: TOKEN}
