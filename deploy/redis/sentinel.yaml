# A primary, two replicas and three Sentinels. Each reply waits for one replica.
#
#   docker compose -f deploy/compose.yaml -f deploy/redis/sentinel.yaml \
#     --env-file deploy/redis/sentinel.env up

# A file like this one cannot reach services that it does not name, so the URL comes as a variable.
x-needs: ${UMPIRE_COMPOSE_REDIS:?add --env-file deploy/redis/sentinel.env}

x-passwords: &passwords
  secrets: { condition: service_completed_successfully }
  redis-admin-password: { condition: service_completed_successfully }

x-replica: &replica
  extends: { file: redis/parts.yaml, service: server }
  command: [/redis/node, server, "replicaof ${UMPIRE_SUBNET:-10.231}.0.11 6379"]
  depends_on: *passwords

x-sentinel: &sentinel
  extends: { file: redis/parts.yaml, service: server }
  command: [/redis/node, sentinel, "${UMPIRE_SUBNET:-10.231}.0.11"]
  healthcheck: { test: [CMD, /redis/node, ping, -p, "26379"] }
  # A Sentinel learns of replicas from the primary, at first and then only every ten seconds.
  depends_on:
    redis-2: { condition: service_healthy }
    redis-3: { condition: service_healthy }

services:
  redis-admin-password:
    extends: { file: redis/parts.yaml, service: admin-password }

  redis:
    command: [/redis/node, server]
    environment:
      UMPIRE_FSYNC: ${UMPIRE_FSYNC:-always}
    volumes:
      - replicated-1:/data
      - ./redis:/redis:ro
      - redis-admin:/redis-admin:ro
    depends_on: *passwords
    healthcheck: { test: [CMD, /redis/node, ping] }
    networks: { default: { ipv4_address: "${UMPIRE_SUBNET:-10.231}.0.11" } }
  redis-2:
    <<: *replica
    volumes: ["replicated-2:/data"]
    networks: { default: { ipv4_address: "${UMPIRE_SUBNET:-10.231}.0.12" } }
  redis-3:
    <<: *replica
    volumes: ["replicated-3:/data"]
    networks: { default: { ipv4_address: "${UMPIRE_SUBNET:-10.231}.0.13" } }

  sentinel-1:
    <<: *sentinel
    volumes: ["sentinel-1:/data"]
    networks: { default: { ipv4_address: "${UMPIRE_SUBNET:-10.231}.0.21" } }
  sentinel-2:
    <<: *sentinel
    volumes: ["sentinel-2:/data"]
    networks: { default: { ipv4_address: "${UMPIRE_SUBNET:-10.231}.0.22" } }
  sentinel-3:
    <<: *sentinel
    volumes: ["sentinel-3:/data"]
    networks: { default: { ipv4_address: "${UMPIRE_SUBNET:-10.231}.0.23" } }

  content:
    depends_on:
      sentinel-1: { condition: service_healthy }

# Servers know each other by address, so theirs are fixed. Every other container gets any.
networks:
  default:
    ipam:
      config:
        - subnet: ${UMPIRE_SUBNET:-10.231}.0.0/16
          ip_range: ${UMPIRE_SUBNET:-10.231}.128.0/17
          gateway: ${UMPIRE_SUBNET:-10.231}.0.1

volumes:
  redis-admin:
  replicated-1:
  replicated-2:
  replicated-3:
  sentinel-1:
  sentinel-2:
  sentinel-3:
