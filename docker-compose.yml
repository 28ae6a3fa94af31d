# PostgreSQL, the sidecar, the example tracker and Prometheus, to try out on one machine: docker compose up --build
# Every port is published on loopback only, since the passwords here are public.

x-cowproxy: &cowproxy
  build:
    context: .
    dockerfile: deploy/Dockerfile
  init: true

services:
  postgres:
    image: postgres:18
    environment:
      POSTGRES_DB: tracker
      POSTGRES_PASSWORD: example
    volumes:
      - ./examples/tracker/schema.sql:/docker-entrypoint-initdb.d/schema.sql:ro
    healthcheck:
      # Over TCP, which the server that runs the schema does not accept.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, postgres]
      interval: 2s
      retries: 30

  install:
    <<: *cowproxy
    command: [install]
    environment:
      COW_UPSTREAM_URL: &upstream postgres://postgres:example@postgres/tracker
    depends_on:
      postgres:
        condition: service_healthy

  cowproxy:
    <<: *cowproxy
    environment:
      COW_UPSTREAM_URL: *upstream
      COW_API_TOKEN: ${COW_API_TOKEN:-example}
    ports:
      - 127.0.0.1:6543:6543
      - 127.0.0.1:9654:9654
    stop_grace_period: 30s
    healthcheck:
      test: [CMD, node, --eval, "fetch('http://127.0.0.1:9654/readyz').then(({ ok }) => process.exit(ok ? 0 : 1))"]
      interval: 2s
      retries: 30
    depends_on:
      install:
        condition: service_completed_successfully

  tracker:
    <<: *cowproxy
    entrypoint: [node, examples/tracker/app.mjs]
    environment:
      DATABASE_URL: postgres://postgres:example@cowproxy:6543/tracker
      HOST: 0.0.0.0
    ports:
      - 127.0.0.1:3000:3000
    depends_on:
      cowproxy:
        condition: service_healthy

  prometheus:
    image: prom/prometheus:v3.5.0
    volumes:
      - ./deploy/prometheus:/etc/prometheus:ro
    ports:
      - 127.0.0.1:9090:9090
