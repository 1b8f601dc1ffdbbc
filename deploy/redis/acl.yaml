# One Redis, where Umpire is an ACL user with no more rights than it needs.
#
#   docker compose -f deploy/compose.yaml -f deploy/redis/acl.yaml up

x-client: &client
  environment:
    UMPIRE_REDIS: redis://redis?user=umpire&password-file=/redis-access/umpire.password
  volumes: ["redis-access:/redis-access:ro"]

x-passwords: &passwords
  redis-user-password: { condition: service_completed_successfully }
  redis-admin-password: { condition: service_completed_successfully }

services:
  redis-user-password:
    extends: { file: redis/parts.yaml, service: user-password }
  redis-admin-password:
    extends: { file: redis/parts.yaml, service: admin-password }

  redis:
    command: [/redis/node, server]
    environment:
      UMPIRE_FSYNC: ${UMPIRE_FSYNC:-always}
    volumes:
      - ./redis:/redis:ro
      - redis-access:/redis-access:ro
      - redis-admin:/redis-admin:ro
    depends_on: *passwords
    healthcheck: { test: [CMD, /redis/node, ping] }

  content: *client
  gateway: *client
  stage-validator: *client
  score: *client
  monster-spawner: *client
  tower-economy: *client
  pathfinder: *client
  account: *client
  load: *client
  secrets: *client

volumes:
  redis-access:
  redis-admin:
