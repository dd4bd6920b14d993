# The servers that saga-chaos otherwise starts by itself, with Temporal UI on http://127.0.0.1:8233.
# docs/servers.md has the flags that point a run at them.
name: saga-chaos

services:
  temporal:
    image: temporalio/temporal:1.7.0
    command:
      - server
      - start-dev
      - --ip=0.0.0.0
      - --dynamic-config-value=history.timerProcessorMaxTimeShift="10ms"
      - --dynamic-config-value=history.timerProcessorMaxPollRPS=1000
      - --dynamic-config-value=history.transferProcessorMaxPollRPS=200
      - --dynamic-config-value=matching.numTaskqueueReadPartitions=1
      - --dynamic-config-value=matching.numTaskqueueWritePartitions=1
      - --dynamic-config-value=system.enableActivityEagerExecution=true
    ports:
      - 127.0.0.1:7233:7233
      - 127.0.0.1:8233:8233
    healthcheck:
      test: [CMD, temporal, operator, cluster, health, --address=127.0.0.1:7233]
      interval: 2s
      retries: 30

  postgres:
    image: postgres:18.1-alpine
    command: [postgres, -c, max_connections=300, -c, fsync=off]
    environment:
      POSTGRES_PASSWORD: saga-chaos
    ports:
      - 127.0.0.1:54329:5432
    healthcheck:
      # Over TCP: the image's first, temporary server listens on a socket only.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=postgres]
      interval: 2s
      retries: 30

  toxiproxy:
    image: ghcr.io/shopify/toxiproxy:2.11.0
    environment:
      LOG_LEVEL: error
    ports:
      - 127.0.0.1:8474:8474
      # Each faulted call and each Postgres connection has a proxy of its own.
      - 127.0.0.1:26000-26199:26000-26199
    extra_hosts:
      - host.docker.internal:host-gateway
    healthcheck:
      test: [CMD, /toxiproxy-cli, list]
      interval: 2s
      retries: 30
