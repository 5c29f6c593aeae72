# PostgreSQL and three hosts. The database is reachable only from these containers.
name: watershed-cluster

x-host: &host
  build:
    context: ../..
    dockerfile: examples/cluster/Dockerfile
  command: [watershed, start, examples/cluster/orders.ts]
  environment:
    WATERSHED_STORE: postgres://watershed@database/watershed
    PGPASSWORD: ${POSTGRES_PASSWORD:?choose a password for the database}
  depends_on:
    database:
      condition: service_healthy
  init: true
  restart: on-failure
  # A host gives its modules 10 s to finish their steps.
  stop_grace_period: 20s

services:
  database:
    image: postgres:17
    environment:
      POSTGRES_USER: watershed
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?choose a password for the database}
    healthcheck:
      # Over TCP, since the server that sets the database up listens only on a socket.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, watershed]
      interval: 1s
      retries: 60
    volumes:
      - data:/var/lib/postgresql/data
  north:
    <<: *host
    hostname: north
  east:
    <<: *host
    hostname: east
  south:
    <<: *host
    hostname: south

volumes:
  data:
