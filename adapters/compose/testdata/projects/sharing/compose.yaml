name: sharing
services:
  vpn: {image: vpn, ipc: shareable, volumes: [/state]}
  app: {image: app, network_mode: "service:vpn", ipc: "service:vpn", pid: "service:vpn"}
  backup: {image: backup, volumes_from: ["vpn:ro", "container:outside"], network_mode: none}
  agent: {image: agent, network_mode: host, use_api_socket: true}
  mounted:
    image: alpine
    volumes: [{type: image, source: busybox, target: /tools, image: {subpath: bin}}]
