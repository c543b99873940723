# Projects for alike_e2e_test.go, which defines the anchor "box". Each starts at a line with its name.
--- # process
services:
  app:
    <<: *box
    entrypoint: [sh, -c]
    command: ["sleep 1000"]
    user: "1000:1000"
    group_add: ["42"]
    working_dir: /tmp
    hostname: app
    domainname: example.test
    tty: true
    stdin_open: true
    container_name: the-app
--- # environment
services:
  app: {<<: *box, image: "localhost/box:${TAG}", env_file: app.env, environment: {GREETING: "grüß dich", EMPTY: "", NUMBER: 12, GIVEN: null}}
  raw: {<<: *box, env_file: [{path: raw.env, format: raw}, {path: absent.env, required: false}]}
--- # labels
services:
  app: {<<: *box, labels: [tier=back, bare], label_file: app.labels}
--- # what the image brings
services:
  app: {image: "localhost/rich:1", pull_policy: never, stop_signal: SIGKILL, labels: {from: service}}
--- # ports
services:
  app:
    <<: *box
    ports: ["8080:80", "127.0.0.1:5353:53/udp", "9000-9002:9000-9002", {target: 443, published: "8443", name: tls, app_protocol: https}]
    expose: [81, 82/udp, 7000-7002]
--- # replicas
services:
  scaled: {<<: *box, scale: 2}
  deployed: {<<: *box, deploy: {replicas: 2, update_config: {parallelism: 1}}}
--- # restarts and stops
services:
  always: {<<: *box, restart: unless-stopped, stop_signal: SIGINT, stop_grace_period: 0s}
  retried: {<<: *box, restart: "on-failure:3"}
  deployed: {<<: *box, deploy: {restart_policy: {condition: on-failure, max_attempts: 2}}}
--- # health checks
services:
  db: {<<: *box, healthcheck: {test: [CMD, "true"], interval: 200ms, timeout: 5s, retries: 7, start_period: 1s}}
  web: {<<: *box, healthcheck: {disable: true}, depends_on: {db: {condition: service_healthy, restart: true}}}
--- # a job
services:
  migrate: {<<: *box, command: "true"}
  cache: *box
  web: {<<: *box, depends_on: {migrate: {condition: service_completed_successfully}, cache: {condition: service_started}}}
--- # named volumes
services:
  app: {<<: *box, volumes: ["data:/data", "shared:/shared:ro", {type: volume, source: data, target: /again, volume: {nocopy: true}}]}
volumes:
  data: {labels: {backup: daily}}
  shared: {name: for-all, driver_opts: {type: tmpfs, device: tmpfs, o: noexec}}
--- # anonymous volumes and tmpfs
services:
  app: {<<: *box, read_only: true, tmpfs: [/run, "/tmp:size=1m"], volumes: [/cache, {type: tmpfs, target: /scratch, tmpfs: {size: 1m, mode: 0o700}}]}
--- # bind mounts
services:
  app:
    <<: *box
    volumes:
      - ./site:/site:ro
      - ./site/index.html:/index.html
      - {type: bind, source: ./site, target: /strict, bind: {create_host_path: false, propagation: rprivate}}
--- # secrets and configs
services:
  app:
    <<: *box
    secrets: [filed, {source: given, target: key, mode: 0o400}]
    configs: [{source: page, target: /srv/page.html}, inline]
secrets: {filed: {file: token.txt}, given: {environment: TOKEN}}
configs: {page: {file: site/index.html}, inline: {content: "a=1"}}
--- # several networks
services:
  app: {<<: *box, networks: {front: {aliases: [www], priority: 1}, back: {aliases: [api, v1], priority: 9}, default: null}}
networks: {front: {name: frontend, labels: {zone: dmz}}, back: {internal: true}}
--- # fixed addresses
services:
  app: {<<: *box, networks: {lab: {ipv4_address: 192.0.2.10}}}
networks:
  lab: {driver: bridge, ipam: {config: [{subnet: 192.0.2.0/24, gateway: 192.0.2.254}]}}
--- # external things
services:
  app: {<<: *box, networks: [outside], volumes: ["borrowed:/data"]}
networks: {outside: {external: true}}
volumes: {borrowed: {external: true, name: lent}}
--- # network modes
services:
  alone: {<<: *box, network_mode: none}
  hosted: {<<: *box, network_mode: host}
  bridged: {<<: *box, network_mode: bridge}
--- # shared namespaces
services:
  main: {<<: *box, ipc: shareable, volumes: [/data]}
  side: {<<: *box, network_mode: "service:main", ipc: "service:main", volumes_from: [main]}
--- # name resolution
services:
  app: {<<: *box, dns: [192.0.2.53], dns_search: [example.test], dns_opt: [use-vc], extra_hosts: {b.test: 192.0.2.2, a.test: "2001:db8::1"}}
--- # privileges
services:
  capable: {<<: *box, cap_add: [NET_ADMIN], cap_drop: [MKNOD], security_opt: [no-new-privileges, seccomp=unconfined], devices: ["/dev/null:/dev/void:rw"]}
  hosted: {<<: *box, uts: host}
  reaped: {<<: *box, init: true}
--- # limits
services:
  app:
    <<: *box
    shm_size: 16m
    oom_score_adj: 100
    ulimits: {nproc: 500, nofile: {soft: 512, hard: 1024}}
    sysctls: {net.core.somaxconn: 512}
    mem_limit: 64m
    mem_reservation: 32m
    cpus: 0.5
    cpu_shares: 512
    pids_limit: 100
  deployed: {<<: *box, deploy: {resources: {limits: {cpus: "0.25", memory: 50M, pids: 50}, reservations: {memory: 20M}}}}
--- # logging
services:
  app: {<<: *box, logging: {driver: json-file, options: {max-size: 1m}}}
--- # hooks
services:
  app: {<<: *box, user: "0", environment: {A: b}, pre_start: [{command: "true", user: "0"}], post_start: [{command: "true"}], pre_stop: [{command: "true"}]}
--- # extends and profiles
services:
  base: {<<: *box, profiles: [never], labels: {from: base}}
  app: {extends: base, profiles: !reset [], environment: [A=b]}
--- # links, on Docker
services:
  db: *box
  web: {<<: *box, links: ["db:store"]}
--- # a seccomp profile, on Docker
services:
  app: {<<: *box, security_opt: ["seccomp:seccomp.json", systempaths=unconfined]}
--- # shared processes, on Docker
services:
  hosted: {<<: *box, pid: host}
  main: *box
  side: {<<: *box, pid: "service:main"}
