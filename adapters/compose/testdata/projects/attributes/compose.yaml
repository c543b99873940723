name: attributes
services:
  bare:
    image: alpine
  process:
    image: registry.example/team/process:1.2
    command: sh -c 'echo "<a&b>" && sleep 1'
    entrypoint: []
    user: "1000:1000"
    working_dir: /srv
    init: true
    tty: true
    stdin_open: true
    restart: on-failure:3
    stop_signal: SIGINT
    stop_grace_period: 1m30s
    hostname: process
    domainname: example.test
    container_name: the-process
    attach: false
    platform: linux/arm64
    pull_policy: always
    environment:
      GREETING: "grüß dich ☃"
      EMPTY: ""
      NUMBER: 12
    labels: [tier=back, bare]
    annotations: {note: kept}
    healthcheck:
      test: [CMD, /bin/check]
      interval: 10s
      timeout: 500ms
      retries: 3
      start_period: 1m
    logging:
      driver: json-file
      options: {max-size: 1m}
    post_start:
      - command: /bin/warm
        user: root
    pre_stop:
      - command: [/bin/drain, --all]
  limits:
    image: alpine
    cpus: 0.5
    cpu_shares: 512
    cpu_period: 100000
    cpu_quota: 50000
    cpuset: 0-1
    mem_limit: 256m
    mem_reservation: 64m
    memswap_limit: 1g
    shm_size: 128m
    pids_limit: 100
    oom_score_adj: -100
    oom_kill_disable: true
    cgroup: private
    cgroup_parent: shop
    ulimits:
      nproc: 100
      nofile: {soft: 1024, hard: 2048}
    blkio_config:
      weight: 300
      device_read_bps: [{path: /dev/sda, rate: 12mb}]
    sysctls: {net.core.somaxconn: 1024}
    storage_opt: {size: 1G}
  privileges:
    image: alpine
    privileged: true
    read_only: true
    cap_add: [NET_ADMIN]
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    group_add: [audio, "42"]
    devices: ["/dev/null:/dev/void:rw"]
    device_cgroup_rules: ["c 1:3 mr"]
    gpus: all
    runtime: runc
    isolation: default
    userns_mode: host
    uts: host
    ipc: shareable
    pid: host
  wiring:
    image: nginx@sha256:0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef
    ports:
      - "8080:80"
      - 127.0.0.1:53:53/udp
      - 9000-9002:9000-9002
      - {target: 443, published: "8443", name: tls, app_protocol: https, mode: host}
      - 3000
    expose: [81, 82/udp]
    dns: 192.0.2.53
    dns_search: [example.test]
    dns_opt: [use-vc]
    extra_hosts: {b.test: 192.0.2.2, a.test: "2001:db8::1"}
    external_links: ["legacy:old"]
    links: ["bare:plain"]
    networks:
      front: {aliases: [www], priority: 10, ipv4_address: 192.0.2.10}
      default:
  storage:
    image: postgres:18
    tmpfs: [/run, "/tmp:size=1m"]
    volumes:
      - data:/var/lib/data
      - /cache
      - /etc/shop:/etc/shop:ro,z
      - {type: volume, source: data, target: /part, read_only: true, volume: {nocopy: true, subpath: part}}
      - {type: tmpfs, target: /scratch, tmpfs: {size: 1m, mode: 0o700}}
    configs: [settings, {source: settings, target: /etc/other, uid: "1", mode: 0o440}]
    secrets: [token]
  deployed:
    image: alpine
    depends_on:
      storage: {condition: service_healthy, restart: true}
    deploy:
      replicas: 3
      labels: {a: b}
      restart_policy: {condition: on-failure, delay: 5s, max_attempts: 2}
      resources:
        limits: {cpus: "0.25", memory: 50M}
        reservations:
          devices: [{capabilities: [gpu], count: 1}]
  scaled:
    image: alpine
    scale: 2
  built:
    build: {context: ., dockerfile_inline: FROM alpine}
  provided:
    provider:
      type: cloud
      options: {size: small, zones: [a, b]}
networks:
  front:
    ipam:
      config: [{subnet: 192.0.2.0/24}]
volumes:
  data:
configs:
  settings: {content: "a=1"}
secrets:
  token: {environment: TOKEN}
