# A server and one agent on NVIDIA GPUs. Not run: it is an example to start from.
#   docker compose up -d server
#   docker compose exec -T server clfleet-server token create --scope enroll |
#     docker compose run -T --rm agent enroll --server http://server:8470 --host "$(hostname)" --token-file -
#   docker compose up -d agent
services:
  server:
    build: { context: ../../build, dockerfile: ../deploy/container/Containerfile, target: server }
    init: true
    stop_grace_period: 2m
    ports: ["127.0.0.1:8470:8470"]
    volumes: ["server:/var/lib/clfleet/server"]
    restart: unless-stopped

  agent:
    build:
      context: ../../build
      dockerfile: ../deploy/container/Containerfile
      target: agent
      args: { NVIDIA: "yes", DRIVERS: "" }
    init: true
    pid: host # to see the jobs that it gives way to
    gpus: all
    volumes: ["agent:/var/lib/clfleet/agent"]
    restart: unless-stopped

volumes:
  server:
  agent:
