#!/usr/bin/env bash
# What the checks in this folder share. A check is an executable file here that starts with:
#
#   #!/usr/bin/env bash
#   # One line that says what it shows.
#   # shellcheck source=tests/operations/common.sh
#   source "$(dirname "${BASH_SOURCE[0]}")/common.sh"
#
# It passes by exiting with 0, and skips with 77. It has $root, the checkout, and $scratch, an empty
# folder that is removed at the end.
set -euo pipefail

root=$(cd "$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")/../.." && pwd)
check=$(basename "$0")
scratch=$(mktemp -d)
compose_files=("$root/deploy/compose.yaml")
compose_options=()
exit_steps=()

say() { echo "$check: $*" >&2; }
fail() { say "FAILED: $*"; exit 1; }
skip() { say "skipped: $*"; exit 77; }

# Usage: at_exit COMMAND [ARGUMENT...]
# Runs it when the check ends, however that happens, and the latest first. Use it in place of `trap`.
at_exit() { exit_steps=("$(printf '%q ' "$@")" "${exit_steps[@]}"); }

finish() {
  exit_status=$?
  local step
  for step in "${exit_steps[@]}"; do eval "$step" || true; done
  rm -rf "$scratch"
  exit "$exit_status"
}
trap finish EXIT
trap 'exit 130' INT
trap 'exit 143' TERM

# Usage: need COMMAND...
need() {
  local name
  for name in "$@"; do command -v "$name" >/dev/null || skip "needs $name"; done
}

need_docker() { docker info >/dev/null 2>&1 || skip "needs a Docker engine"; }

# Usage: wait_until SECONDS COMMAND [ARGUMENT...]
# Repeats the command until it succeeds. If time runs out, fails and shows its last output.
wait_until() {
  local deadline=$((SECONDS + $1)) output
  output=$(mktemp -p "$scratch")
  until "${@:2}" >"$output" 2>&1; do
    ((SECONDS < deadline)) || fail "waited $1 s for '${*:2}': $(<"$output")"
    sleep 0.5
  done
}

# Prints a port that no socket has, from below the range that the kernel hands out by itself.
free_port() {
  local port
  while true; do
    port=$((20000 + SRANDOM % 12000))
    grep -qs "$(printf ':%04X ' "$port")" /proc/net/tcp /proc/net/tcp6 || break
  done
  echo "$port"
}

# Usage: use_compose [FILE...]
# Gives `compose` a project and ports of its own, and those files on top of deploy/compose.yaml.
# The project's containers and volumes are removed at the end. The image stays, for its cache.
use_compose() {
  need_docker
  docker compose version >/dev/null 2>&1 || skip "needs Docker Compose"
  compose_files+=("$@")
  export COMPOSE_PROJECT_NAME=umpire-${check//[^a-z0-9]/-}-$$
  export UMPIRE_IMAGE=${UMPIRE_IMAGE:-umpire:test}
  UMPIRE_PORT=$(free_port) UMPIRE_ZMQ_PORT=$(free_port)
  export UMPIRE_PORT UMPIRE_ZMQ_PORT
  at_exit remove_project
}

compose() {
  local file options=("${compose_options[@]}")
  for file in "${compose_files[@]}"; do options+=(--file "$file"); done
  docker compose "${options[@]}" "$@"
}

# With UMPIRE_SKIP_BUILD set, the images that UMPIRE_IMAGE names are used as they are.
build_images() {
  [[ ${UMPIRE_SKIP_BUILD:-} ]] || compose build >"$scratch/build.log" 2>&1 ||
    fail "$(tail -n 30 "$scratch/build.log")"
}

remove_project() {
  if ((exit_status != 0 && exit_status != 77)); then
    compose --profile '*' logs --tail 20 >&2 || true
  fi
  compose --profile '*' down --volumes --remove-orphans --timeout 2 >"$scratch/down.log" 2>&1 ||
    cat "$scratch/down.log" >&2
}
