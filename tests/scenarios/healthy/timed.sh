# shellcheck shell=bash
# What the shell workloads share: a scratch directory, and `timed COMMAND...`, which prints the
# command's time and a checksum of its output.
set -euo pipefail
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

timed() {
    local TIMEFORMAT=%R elapsed
    elapsed=$({ time "$@" >output 2>errors; } 2>&1) || { cat errors >&2 && exit 1; }
    echo "elapsed=$elapsed checksum=$(cksum <output | cut -d ' ' -f 1)"
}
