# docs/operating.md says how to start this.
name: nextpoint

x-nextpoint: &nextpoint
  build: { context: .., dockerfile: docker/Dockerfile }
  init: true
  restart: unless-stopped
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

# Dask runs whatever it is sent, so only the server may reach it.
x-dask: &dask
  <<: *nextpoint
  profiles: [dask]
  networks: [compute]
  healthcheck: { disable: true }

services:
  server:
    <<: *nextpoint
    environment:
      NEXTPOINT_TOKEN: ${NEXTPOINT_TOKEN:?choose the owner's token}
      NEXTPOINT_DATABASE_URL: postgresql://nextpoint@postgres/nextpoint
      PGPASSWORD: ${POSTGRES_PASSWORD:?choose the database's password}
      NEXTPOINT_HOSTS:
      NEXTPOINT_PROXIES:
      NEXTPOINT_DASK:
    ports: ["${NEXTPOINT_PUBLISH:-127.0.0.1:8000}:8000"]
    networks: [default, storage, compute]
    volumes: ["data:/data"]
    depends_on:
      postgres: { condition: service_healthy }

  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: nextpoint
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?choose the database's password}
    networks: [storage]
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck:
      # By TCP, since the database answers on its socket while it is still being set up.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=nextpoint]
      interval: 2s
      retries: 30

  scheduler:
    <<: *dask
    command: [dask, scheduler, --no-dashboard]

  worker:
    <<: *dask
    command: [dask, worker, "tcp://scheduler:8786", --nthreads=1, --nworkers=1]
    depends_on: [scheduler]
    scale: ${DASK_WORKERS:-2}

networks:
  storage: { internal: true }
  compute: { internal: true }

volumes:
  data:
  postgres:
