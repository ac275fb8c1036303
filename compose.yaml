# A cluster on one machine. docs/cluster.md says how to start it.
name: headrace

x-headrace: &headrace
  build: .
  restart: unless-stopped
  environment:
    HEADRACE_DATABASE_URL: postgresql://headrace:${POSTGRES_PASSWORD:?set it in .env}@postgres/headrace
    HEADRACE_BROKER_URL: redis://redis:6379/0
    HEADRACE_SECRETS_KEY: ${HEADRACE_SECRETS_KEY:?set it in .env}
    HEADRACE_SESSION_KEY: ${HEADRACE_SESSION_KEY:?set it in .env}
    HEADRACE_PUBLIC_URL: ${HEADRACE_PUBLIC_URL:-http://localhost:8000}
    HEADRACE_ALLOWED_HOSTS: localhost

services:
  server:
    <<: *headrace
    ports:
      - "127.0.0.1:8000:8000"
    depends_on:
      postgres:
        condition: service_healthy
      redis:
        condition: service_started
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as web; web.urlopen('http://localhost:8000/health/database')"]
      interval: 5s
      retries: 24

  worker:
    <<: *headrace
    command: [worker, --drain, "600"]
    # Longer than the drain, so that what is unfinished by then is handed back.
    stop_grace_period: 11m
    depends_on:
      server:
        condition: service_healthy

  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: headrace
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, headrace]
      interval: 2s
      retries: 30

  redis:
    image: redis:7
    restart: unless-stopped
    # It holds only nudges, which are sent again if they are lost.
    command: [redis-server, --save, ""]

volumes:
  postgres:
