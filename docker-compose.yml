# The full stack on one machine. Copy .env.example to .env and fill it in, then: docker compose up --detach
x-heldout: &heldout
  build: .
  init: true
  restart: unless-stopped
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  env_file: .env
  environment:
    DATABASE_URL: postgres://heldout@database/heldout
    PGPASSWORD: ${POSTGRES_PASSWORD:?Set POSTGRES_PASSWORD in .env}
    REDIS_URL: redis://redis/0
    HELDOUT_PUBLIC_URL: ${HELDOUT_PUBLIC_URL:-http://localhost:8000}
    HELDOUT_LOG_FORMAT: ${HELDOUT_LOG_FORMAT:-json}
  volumes:
    - data:/data
  logging:
    driver: local

services:
  web:
    <<: *heldout
    command: [heldout, serve, --web-only, --host, 0.0.0.0]
    ports:
      - ${PUBLISHED_HOST:-127.0.0.1}:${PUBLISHED_PORT:-8000}:8000
    depends_on:
      database: {condition: service_healthy}
      redis: {condition: service_healthy}
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/healthz')"]
      interval: 10s
      timeout: 10s
      start_period: 2m

  # Celery workers for both lanes, and beat. It starts once `web` has migrated the database.
  worker:
    <<: *heldout
    command: [heldout, worker]
    depends_on:
      web: {condition: service_healthy}
    healthcheck:
      test: [CMD, heldout, worker, --check]
      interval: 1m
      timeout: 30s
      start_period: 1m

  database:
    image: postgres:15
    restart: unless-stopped
    # Keepalives release the locks of a client that disappears during a transaction after 30 seconds, not hours.
    command: postgres -c tcp_keepalives_idle=15 -c tcp_keepalives_interval=5 -c tcp_keepalives_count=3
    environment:
      POSTGRES_USER: heldout
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Set POSTGRES_PASSWORD in .env}
    volumes:
      - database:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, heldout]
      interval: 5s
      start_period: 1m

  # Redis carries only wake-up messages, so persistence is off.
  redis:
    image: redis:7
    restart: unless-stopped
    command: [redis-server, --save, ""]
    healthcheck:
      test: [CMD, redis-cli, ping]
      interval: 5s

volumes:
  data:
  database:
