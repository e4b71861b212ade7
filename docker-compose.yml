# See docs/guides/deploying.md. Settings go in a file called .env beside this one.
name: skimcoat

x-logging: &logging
  driver: local    # which rotates

x-skimcoat: &skimcoat
  logging: *logging
  build:
    context: .
    args:
      EXTRAS: ${EXTRAS:-postgres,cluster}
  init: true
  restart: unless-stopped
  stop_grace_period: 30s
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

x-service: &service
  SKIMCOAT_LOG_LEVEL:
  SKIMCOAT_DATABASE_URL: postgresql://skimcoat@database:5432/skimcoat
  PGPASSWORD: &password ${POSTGRES_PASSWORD:?put POSTGRES_PASSWORD in .env}

x-check: &check
  interval: 30s
  timeout: 20s
  retries: 3
  start_period: 60s

services:
  database:
    image: postgres:17
    user: postgres
    logging: *logging
    restart: unless-stopped
    stop_grace_period: 60s
    shm_size: 256mb
    environment:
      POSTGRES_USER: skimcoat
      POSTGRES_DB: skimcoat
      POSTGRES_PASSWORD: *password
    volumes: ["database:/var/lib/postgresql/data"]
    networks: [store]
    healthcheck:
      <<: *check
      interval: 5s
      test: [CMD, pg_isready, --host=127.0.0.1, --port=5432, --username=skimcoat]

  web:
    <<: *skimcoat
    command: [skimcoat, serve, --host, 0.0.0.0, --port, "8000", --no-worker]
    environment:
      <<: *service
      SKIMCOAT_PUBLIC_URL: ${SKIMCOAT_PUBLIC_URL:-http://127.0.0.1:${WEB_PORT:-8000}}
      SKIMCOAT_WEB_PROCESSES: ${SKIMCOAT_WEB_PROCESSES:-2}
      SKIMCOAT_ALLOWED_HOSTS:
      SKIMCOAT_TRUSTED_PROXIES:
      SKIMCOAT_METRICS_TOKEN:
      SKIMCOAT_LEASE_SECONDS:
      SKIMCOAT_MAX_FILE_BYTES:
      SKIMCOAT_MAX_BODY_BYTES:
      SKIMCOAT_MAX_TOKENS:
      SKIMCOAT_OIDC_ISSUER:
      SKIMCOAT_OIDC_CLIENT_ID:
      SKIMCOAT_OIDC_CLIENT_SECRET:
      SKIMCOAT_OIDC_NAME:
      SKIMCOAT_OIDC_SCOPES:
      SKIMCOAT_OIDC_GROUPS_CLAIM:
      SKIMCOAT_OIDC_REQUIRED_GROUP:
      SKIMCOAT_OIDC_ROLES:
      SKIMCOAT_OIDC_SESSION_HOURS:
    ports: ["${WEB_ADDRESS:-127.0.0.1}:${WEB_PORT:-8000}:8000"]
    volumes: ["web:/var/lib/skimcoat"]
    networks: [public, store]
    depends_on:
      database: {condition: service_healthy}
    healthcheck:
      <<: *check
      test: [CMD, python, -c, "import urllib.request as web; web.urlopen('http://127.0.0.1:8000/readyz')"]

  worker:
    <<: *skimcoat
    command: [skimcoat, worker, --scheduler, "tcp://scheduler:8786"]
    environment:
      <<: *service
    networks: [store, cluster, outbound]
    depends_on:
      database: {condition: service_healthy}
      scheduler: {condition: service_started}
    healthcheck:
      <<: *check
      test: [CMD, skimcoat, worker, --check]

  scheduler:
    <<: *skimcoat
    command: [dask, scheduler, --host, 0.0.0.0, --port, "8786", --no-dashboard, --dashboard-address, "127.0.0.1:8787"]
    networks: [cluster]
    healthcheck:
      <<: *check
      test: [CMD, python, -c, "import urllib.request as web; web.urlopen('http://127.0.0.1:8787/health')"]

  dask-worker:
    <<: *skimcoat
    command: [dask, worker, "tcp://scheduler:8786", --nthreads, "1", --no-nanny, --memory-limit, "0",
              --no-dashboard, --dashboard-address, "127.0.0.1:8788"]
    deploy:
      replicas: ${DASK_WORKERS:-2}
    networks: [cluster]
    depends_on:
      scheduler: {condition: service_started}
    healthcheck:
      <<: *check
      test: [CMD, python, -c, "import urllib.request as web; web.urlopen('http://127.0.0.1:8788/health')"]

# Dask runs any code that a client sends, so nothing outside reaches it, and it reaches no database.
networks:
  public:
  outbound:    # for the worker's webhooks
  store: {internal: true}
  cluster: {internal: true}

volumes:
  database:
  web:
