# One server, two workers and PostgreSQL, sharing a folder of files. docs/operations.md shows S3 instead.
#   (umask 077; echo "POSTGRES_PASSWORD=$(openssl rand -hex 16)" >> .env)    # once: every later command reads it
#   docker compose up --build --detach
#   docker compose exec server cat /data/first-key.txt
x-gridseer: &gridseer
  build: .
  restart: unless-stopped
  stop_grace_period: 45s
  environment:
    GRIDSEER_DATABASE_URL: postgresql://gridseer:${POSTGRES_PASSWORD:?Set POSTGRES_PASSWORD}@database/gridseer
    GRIDSEER_API_KEY: ${GRIDSEER_API_KEY:-}
  volumes:
    - files:/data
  depends_on:
    database:
      condition: service_healthy

services:
  server:
    <<: *gridseer
    command: [gridseer, serve, --host, 0.0.0.0, --workers, "2", --no-worker, --make-key]
    ports:
      - 127.0.0.1:8000:8000

  worker:
    <<: *gridseer
    command: [gridseer, worker]
    healthcheck:
      disable: true
    deploy:
      replicas: 2

  database:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: gridseer
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Set POSTGRES_PASSWORD}
    volumes:
      - database:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, gridseer]
      interval: 2s
      retries: 30

volumes:
  files:
  database:
