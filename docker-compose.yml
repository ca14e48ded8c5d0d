# The same system as `npm start`, in containers. See docs/operate/docker.md.
name: hookwarden

services:
  hookwarden:
    build: .
    init: true
    # The scheduler knows a project's host by this name, which must outlast the container.
    hostname: hookwarden
    restart: unless-stopped
    env_file:
      - path: .env
        required: false
    environment:
      GITHUB_WEBHOOK_SECRET: ${GITHUB_WEBHOOK_SECRET:?set it in .env, as .env.example shows}
      ADMIN_TOKEN: ${ADMIN_TOKEN:?set it in .env, as .env.example shows}
      DATABASE_URL: postgres://hookwarden:${POSTGRES_PASSWORD}@postgres:5432/hookwarden
      AMQP_URL: amqp://hookwarden:${RABBITMQ_PASSWORD}@rabbitmq:5672
      TEMPORAL_ADDRESS: temporal:7233
      TEMPORAL_UI_URL: http://127.0.0.1:8233
      # Fixed inside the container. In .env, PORT and ADMIN_PORT choose the ports on the host.
      HOST: 0.0.0.0
      PORT: 3000
      ADMIN_HOST: 0.0.0.0
      ADMIN_PORT: 3001
    ports:
      - '${PORT:-3000}:3000'
      - '127.0.0.1:${ADMIN_PORT:-3001}:3001'
    # Not `service_healthy`: the intake must come up even while one of the three cannot.
    depends_on: [postgres, rabbitmq, temporal]

  postgres:
    image: postgres:18.6-bookworm
    restart: unless-stopped
    shm_size: 256mb
    environment:
      POSTGRES_USER: hookwarden
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env, as .env.example shows}
    volumes:
      - postgres:/var/lib/postgresql
    healthcheck:
      # Over TCP, because the first start runs a passing server that answers only on its socket.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=hookwarden]
      interval: 10s
      timeout: 5s
      start_period: 30s

  rabbitmq:
    image: rabbitmq:4.2.5
    restart: unless-stopped
    # The data is filed under the host's name, which would otherwise change with each container.
    hostname: rabbitmq
    # A health check run as root could write Erlang's cookie first, and lock the broker out of it.
    user: rabbitmq
    environment:
      RABBITMQ_DEFAULT_USER: hookwarden
      RABBITMQ_DEFAULT_PASS: ${RABBITMQ_PASSWORD:?set it in .env, as .env.example shows}
    volumes:
      - rabbitmq:/var/lib/rabbitmq
    healthcheck:
      test: [CMD, rabbitmq-diagnostics, --quiet, check_port_connectivity]
      interval: 30s
      timeout: 15s
      start_period: 60s

  temporal:
    image: temporalio/temporal:1.8.2
    restart: unless-stopped
    command:
      - server
      - start-dev
      - --ip=0.0.0.0
      - --namespace=${TEMPORAL_NAMESPACE:-default}
      - --db-filename=/home/temporal/temporal.db
    ports:
      - '127.0.0.1:7233:7233'
      - '127.0.0.1:8233:8233'
    volumes:
      # The image's user owns this directory, and a new volume takes on its owner.
      - temporal:/home/temporal
    healthcheck:
      test: [CMD, temporal, operator, cluster, health, '--address=127.0.0.1:7233']
      interval: 10s
      timeout: 5s
      start_period: 30s

volumes:
  postgres:
  rabbitmq:
  temporal:
