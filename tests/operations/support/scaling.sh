#!/usr/bin/env bash
# Starts, scales and reaches Compose's services. Source it after common.sh.

# Usage: put_first SERVICE...
# Gives them the CPU ahead of other work. Shares count among siblings only, so the containers go at
# the top where the engine allows it.
put_first() {
  local service settings='cpu_shares: 65536' file=${scratch:?}/first.yaml
  [[ $(docker info --format '{{.CgroupDriver}}') != cgroupfs ]] || settings+=', cgroup_parent: /'
  echo services: >"$file"
  for service in "$@"; do echo "  $service: { $settings }" >>"$file"; done
  compose_files+=("$file")
}

# Usage: scale_to SERVICE N
scale_to() {
  compose --progress quiet up --detach --no-deps --no-recreate --scale "$1=$2" "$1"
}

# Usage: has_workers SERVICE N
# Whether every gateway is ready, with that many of the service's workers serving.
has_workers() {
  local gateway
  for gateway in $(compose ps --quiet gateway); do
    docker exec "$gateway" umpire status --json | jq --exit-status --arg name "$1" --argjson n "$2" \
      '.ready and ([.services[] | select(.name == $name).workers[] | select(.state == "serving")]
        | length == $n)' || return
  done
}

make_certificate() {
  export UMPIRE_TLS_FOLDER=${scratch:?}/tls
  mkdir -p "$UMPIRE_TLS_FOLDER"
  openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -noenc -subj /CN=127.0.0.1 \
    -addext subjectAltName=IP:127.0.0.1 -out "$scratch/cert" -keyout "$scratch/key" 2>/dev/null
  cat "$scratch/cert" "$scratch/key" >"$UMPIRE_TLS_FOLDER/site.pem"
  chmod -R a+rX "$UMPIRE_TLS_FOLDER"
}

# Usage: fetch PATH [CURL OPTION...]
fetch() {
  curl --silent --show-error --fail-with-body --noproxy '*' --max-time 20 --cacert "$scratch/cert" \
    "https://127.0.0.1:$UMPIRE_PROXY_PORT$1" "${@:2}"
}

start_behind_proxy() {
  set -a
  # shellcheck source=deploy/proxy/settings.env
  source "${root:?}/deploy/proxy/settings.env"
  set +a
  UMPIRE_PROXY_PORT=$(free_port)
  export UMPIRE_PROXY_PORT
  start_cluster
}

start_cluster() {
  build_images
  compose up --detach >"${scratch:?}/up.log" 2>&1 || fail "$(tail -n 30 "$scratch/up.log")"
  local service
  for service in $(worker_services); do wait_until 90 has_workers "$service" 1; done
}

# The services that dial a gateway.
worker_services() {
  compose config --format json | jq --raw-output \
    '.services | to_entries[] | select(.value.environment.UMPIRE_HEALTH_FILE).key'
}
