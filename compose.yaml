# Untested: see docs/deployment.md. Put POSTGRES_PASSWORD (letters and digits) and KAPPADESK_URL in a file .env.
x-kappadesk: &kappadesk
  build: .
  restart: unless-stopped
  environment:
    DATABASE_URL: postgresql://kappadesk:${POSTGRES_PASSWORD:?set POSTGRES_PASSWORD}@database/kappadesk
    KAPPADESK_URL: ${KAPPADESK_URL:-}
  volumes: ["home:/data"]
  depends_on:
    database: {condition: service_healthy}

services:
  web:
    <<: *kappadesk
    command: ["serve", "--host", "0.0.0.0", "--no-workers"]
    ports: ["127.0.0.1:8000:8000"]
    healthcheck:
      test: ["CMD", "python", "-c", "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/health/')"]
  worker:
    <<: *kappadesk
    command: ["worker"]
  database:
    image: postgres:16
    restart: unless-stopped
    environment:
      POSTGRES_USER: kappadesk
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set POSTGRES_PASSWORD}
    volumes: ["database:/var/lib/postgresql/data"]
    healthcheck:
      test: ["CMD", "pg_isready", "-h", "127.0.0.1", "-U", "kappadesk"]
      interval: 5s

volumes:
  home:
  database:
