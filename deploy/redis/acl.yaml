# One Redis, where Umpire is an ACL user with no more rights than it needs.
#
#   docker compose -f deploy/compose.yaml -f deploy/redis/acl.yaml \
#     --env-file deploy/redis/acl.env up

# A file like this one cannot reach services that it does not name, so the URL comes as a variable.
x-needs: ${UMPIRE_COMPOSE_REDIS:?add --env-file deploy/redis/acl.env}

x-passwords: &passwords
  secrets: { condition: service_completed_successfully }
  redis-admin-password: { condition: service_completed_successfully }

services:
  redis-admin-password:
    extends: { file: redis/parts.yaml, service: admin-password }

  redis:
    command: [/redis/node, server]
    environment:
      UMPIRE_FSYNC: ${UMPIRE_FSYNC:-always}
    volumes:
      - ./redis:/redis:ro
      - redis-admin:/redis-admin:ro
    depends_on: *passwords
    healthcheck: { test: [CMD, /redis/node, ping] }

volumes:
  redis-admin:
