# Set ILK_TOKEN and ILK_REDIS_PASSWORD, then `docker compose up --build`. See docs/operations.md.
# `make up` runs these same commands as local processes.
name: ilk

x-environment: &environment
  ILK_TOKEN: ${ILK_TOKEN:?set it to a long random string}
  ILK_LISTEN: 0.0.0.0:50051
  ILK_METRICS: 0.0.0.0:9100

x-caller-environment: &caller-environment
  <<: *environment
  ILK_RETRIEVAL: retrieval:50051
  ILK_TOPICS: topics:50051
  ILK_CLASSES: classes:50051
  ILK_SCORING: scoring:50051
  ILK_REDIS_URL: redis://:${ILK_REDIS_PASSWORD:?set it to a long string of letters and digits}@redis:6379/0
  ILK_ROOTS: /data:/documents

x-service: &service
  build:
    context: .
    dockerfile: deploy/Dockerfile
  environment: *environment
  volumes:
    - data:/data
  healthcheck:
    test: [CMD, ilk, health, "127.0.0.1:50051"]
    interval: 20s
    timeout: 10s
    start_period: 30s
  init: true
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  restart: unless-stopped
  stop_grace_period: 30s

x-worker: &worker
  <<: *service
  environment: *caller-environment
  volumes:
    - data:/data
    - ${ILK_DOCUMENTS:-documents}:/documents:ro
  healthcheck:
    test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:9100/health', timeout=5)"]
    interval: 20s
    timeout: 10s
    start_period: 30s
  depends_on:
    redis:
      condition: service_healthy

services:
  redis:
    image: redis:8
    command:
      [redis-server, --bind, 0.0.0.0, --port, "6379", --dir, /data, --requirepass, "${ILK_REDIS_PASSWORD}",
       --appendonly, "yes", --save, "", --maxmemory, "${ILK_REDIS_MEMORY:-2gb}", --maxmemory-policy, noeviction]
    environment:
      REDISCLI_AUTH: ${ILK_REDIS_PASSWORD}
    volumes:
      - redis:/data
    healthcheck:
      test: [CMD, redis-cli, -e, -h, 127.0.0.1, -p, "6379", dbsize]
      interval: 5s
    restart: unless-stopped

  retrieval:
    <<: *service
    command: [ilk, serve, --only, retrieval, --folder, /data/indexes]

  topics:
    <<: *service
    command: [ilk, serve, --only, topics, --folder, /data/indexes]

  classes:
    <<: *service
    command: [ilk, serve, --only, classes, --folder, /data/indexes]

  scoring:
    <<: *service
    command: [ilk, serve, --only, scoring]
    volumes: []

  orchestrator:
    <<: *service
    command: [ilk, serve, --only, orchestrator]
    environment: *caller-environment
    volumes: []
    ports:
      # For several replicas, set a port range: ILK_PORTS=50051-50054.
      - "127.0.0.1:${ILK_PORTS:-50051}:50051"

  worker:
    <<: *worker
    command: [ilk, worker, --queue, queries, --concurrency, "1"]

  builder:
    <<: *worker
    command: [ilk, worker, --queue, builds, --concurrency, "2"]

volumes:
  data:
  documents:
  redis:
