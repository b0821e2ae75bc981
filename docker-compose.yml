# Copy .env.example to .env and fill it in, then: docker compose up -d --build --scale worker=2
name: deputy

x-deputy: &deputy
  build: .
  init: true
  restart: unless-stopped
  # Running turns get 15 seconds to finish.
  stop_grace_period: 30s
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  env_file: .env
  environment:
    DEPUTY_HOME: /data
    DEPUTY_HOST: 0.0.0.0
    DEPUTY_PORT: "3100"
    DEPUTY_WORKER_PORT: "3101"
    DEPUTY_SECRET: ${DEPUTY_SECRET:?set it in .env, from openssl rand -hex 32}
    DEPUTY_API_TOKEN: ${DEPUTY_API_TOKEN:?set it in .env, from openssl rand -hex 32}
    DATABASE_URL: postgresql://deputy:${POSTGRES_PASSWORD:?set it in .env, from openssl rand -hex 32}@postgres/deputy
    REDIS_URL: redis://:${REDIS_PASSWORD:?set it in .env, from openssl rand -hex 32}@redis
  depends_on:
    postgres: { condition: service_healthy }
    redis: { condition: service_healthy }

services:
  gateway:
    <<: *deputy
    command: [start, --role, gateway]
    ports: ["127.0.0.1:${DEPUTY_PORT:-3100}:3100"]
    volumes: ["data:/data"]
    healthcheck: &health
      test: [CMD, node, -e, "fetch('http://127.0.0.1:3100/healthz').then((r) => process.exit(r.ok ? 0 : 1))"]
      interval: 10s
      timeout: 5s
      start_period: 30s

  worker:
    <<: *deputy
    command: [start, --role, worker]
    healthcheck:
      <<: *health
      test: [CMD, node, -e, "fetch('http://127.0.0.1:3101/healthz').then((r) => process.exit(r.ok ? 0 : 1))"]

  postgres:
    image: postgres:18
    user: postgres
    restart: unless-stopped
    shm_size: 256mb
    environment:
      POSTGRES_USER: deputy
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env, from openssl rand -hex 32}
    volumes: ["postgres:/var/lib/postgresql"]
    healthcheck:
      # Over TCP, because the server that only initialises the database listens on a socket alone.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, deputy]
      interval: 5s
      start_period: 30s

  redis:
    image: redis:8
    user: redis
    restart: unless-stopped
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?set it in .env, from openssl rand -hex 32}
    # It carries only wake-ups, which Deputy makes again from Postgres, so it saves nothing.
    command: [sh, -c, 'exec redis-server --save "" --maxmemory-policy noeviction --requirepass "$$REDISCLI_AUTH"']
    healthcheck:
      test: [CMD-SHELL, redis-cli ping | grep -q PONG]
      interval: 5s

volumes:
  data:
  postgres:
