name: rare
services:
  limits:
    image: alpine
    cpu_count: 2
    cpu_percent: 50
    cpu_rt_period: 1400
    cpu_rt_runtime: 400
    mem_swappiness: 10
    blkio_config:
      weight_device: [{path: /dev/sda, weight: 400}]
      device_read_iops: [{path: /dev/sda, rate: 120}]
      device_write_bps: [{path: /dev/sda, rate: 1mb}]
      device_write_iops: [{path: /dev/sda, rate: 30}]
    gpus:
      - {driver: nvidia, count: 2, capabilities: [compute], options: {virtual: "no"}}
      - {device_ids: ["0"]}
  swarm:
    image: alpine
    deploy:
      mode: replicated
      endpoint_mode: dnsrr
      placement: {constraints: [node.role==worker], max_replicas_per_node: 1, preferences: [{spread: node.labels.zone}]}
      restart_policy: {condition: any, window: 2m}
      update_config: {parallelism: 2, delay: 10s, failure_action: rollback, monitor: 5s, max_failure_ratio: 0.5, order: start-first}
      rollback_config: {parallelism: 1, delay: 1s, failure_action: pause, monitor: 1s, max_failure_ratio: 0.1, order: stop-first}
      resources:
        limits: {pids: 10}
        reservations:
          cpus: "0.1"
          memory: 20M
          devices: [{capabilities: [tpu], driver: any, device_ids: ["1"], options: {a: b}}]
          generic_resources: [{discrete_resource_spec: {kind: ssd, value: 2}}]
  watched:
    image: alpine
    develop:
      watch:
        - path: /src
          action: sync+exec
          target: /app
          include: ["*.go"]
          ignore: [vendor]
          initial_sync: true
          exec: {command: make, user: root, privileged: true, working_dir: /app, environment: {A: b}}
  process:
    image: alpine
    pull_policy: refresh
    pull_refresh_after: 2d
    use_api_socket: true
    credential_spec: {config: a, file: b.json, registry: c}
    env_file: [{path: a.env, required: false, format: ""}]
    label_file: /dev/null # its path is hashed, so it must be the same everywhere
    healthcheck: {start_period: 1m, start_interval: 1s}
    models: {llm: {endpoint_var: URL, model_var: MODEL}}
    post_start: [{command: warm, privileged: true, working_dir: /srv, environment: [A=b, UNSET]}]
    pre_stop: [{command: drain, user: root, privileged: true, working_dir: /srv, environment: {A: b}}]
  wiring:
    image: alpine
    healthcheck: {disable: true}
    mac_address: 02:00:00:00:00:01
    networks:
      default:
        driver_opts: {a: b}
        gw_priority: 5
        interface_name: eth9
        ipv6_address: 2001:db8::10
        link_local_ips: [169.254.1.1]
        mac_address: 02:00:00:00:00:01
  storage:
    image: alpine
    volumes:
      - {type: bind, source: /srv, target: /srv, consistency: cached, bind: {propagation: rslave, recursive: disabled, create_host_path: false}}
      - {type: image, source: tools, target: /tools, image: {subpath: bin}}
      - {type: volume, target: /cache, volume: {labels: {a: b}}}
    configs: [{source: settings, gid: "2"}]
    secrets: [{source: token, target: key, uid: "1", gid: "2", mode: 0o400}]
models:
  llm: {model: small}
configs:
  settings: {content: "a=1"}
secrets:
  token: {environment: TOKEN}
