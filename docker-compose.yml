# A production site on one machine. Copy deploy/env.example to .env first: see docs/operations.md.
name: sis-challenge

x-service: &service
  restart: unless-stopped
  logging:
    driver: local # rotates, so that logs cannot fill the disk

x-app: &app
  <<: *service
  build: .
  init: true
  volumes: [data:/data]
  environment:
    SIS_BASE_URL: ${SIS_BASE_URL:?Set it in .env to the site's https address}
    SIS_SECRET_KEY: ${SIS_SECRET_KEY:?Set it in .env}
    DATABASE_URL: postgres://sis:${POSTGRES_PASSWORD:?Set it in .env}@postgres:5432/sis
    REDIS_URL: redis://redis:6379/0
    SIS_HOST: 0.0.0.0
    SIS_PORT: "8000"
    SIS_LOG_FORMAT: json
    # These pass through from .env when they are set there.
    EMAIL_URL:
    SIS_EMAIL_FROM:
    SIS_SITE_NAME:
    SIS_METRICS_TOKEN:
    SIS_GITHUB_CLIENT_ID:
    SIS_GITHUB_SECRET:
    SIS_PROXIES:
    SIS_HSTS:
    SIS_LEASE_SECONDS:
    SIS_SCORING_SECONDS:
    SIS_SCORING_MEGABYTES:
    SIS_S3_BUCKET:
    SIS_S3_PUBLIC_URL:
    SIS_STALLED_SECONDS:
    AWS_ENDPOINT_URL:
    AWS_DEFAULT_REGION:
    AWS_ACCESS_KEY_ID:
    AWS_SECRET_ACCESS_KEY:

services:
  web:
    <<: *app
    command: [sischallenge, serve]
    stop_grace_period: 35s # gunicorn gives uploads 30 s to finish
    depends_on:
      postgres: {condition: service_healthy}
    healthcheck:
      test: [CMD-SHELL, "python -c \"import httpx; httpx.get('http://127.0.0.1:$$SIS_PORT/readyz', trust_env=False).raise_for_status()\""]
      interval: 10s
      start_period: 60s

  worker:
    <<: *app
    command: [celery, -A, sischallenge.celery, worker]
    cpu_shares: 128 # of 1024, so that pages come first
    depends_on: &after_migrations
      web: {condition: service_healthy}
      redis: {condition: service_healthy}
    healthcheck:
      test: [CMD-SHELL, "celery -A sischallenge.celery inspect ping --timeout 10 -d celery@$$(hostname)"]
      interval: 60s
      start_period: 60s

  beat:
    <<: *app
    command: [celery, -A, sischallenge.celery, beat]
    depends_on: *after_migrations
    healthcheck:
      test: [CMD-SHELL, "find $$SIS_DATA_DIR -maxdepth 1 -name 'beat-schedule*' -mmin -1 | grep -q ."]
      interval: 60s
      start_period: 60s

  postgres:
    <<: *service
    image: postgres:17
    environment:
      POSTGRES_USER: sis
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Set it in .env}
    command: [postgres, -c, max_connections=300] # one to each web thread, and two to each scorer
    volumes: [postgres:/var/lib/postgresql/data]
    healthcheck:
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, sis]
      interval: 5s

  redis:
    <<: *service
    image: redis:7
    command: [redis-server, --save, ""] # it holds nothing that matters
    healthcheck:
      test: [CMD, redis-cli, ping]
      interval: 5s

  proxy:
    <<: *service
    image: caddy:2
    # To Caddy, a slash at the end of the address would mean the home page alone.
    command: [sh, -c, "SIS_BASE_URL=$${SIS_BASE_URL%/} exec caddy run --config /etc/caddy/Caddyfile"]
    environment:
      SIS_BASE_URL: ${SIS_BASE_URL}
      SIS_UPSTREAM: web:8000
    ports: ["80:80", "443:443"]
    networks: [browsers, default]
    volumes:
      - ./deploy/Caddyfile:/etc/caddy/Caddyfile:ro
      - certificates:/data
    healthcheck:
      test: [CMD, nc, -z, 127.0.0.1, "443"]
      interval: 30s

networks:
  # Without IPv6 here, Docker relays IPv6 visitors from one address, and they share a rate limit.
  browsers:
    enable_ipv6: true
    ipam:
      config: [subnet: "fd5c:1a7e:93b4::/64"]

volumes:
  data:
  postgres:
  certificates:
