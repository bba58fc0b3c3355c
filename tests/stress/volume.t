#!/usr/bin/env bash
# Very many threads, processes and calls: none is lost, none is counted twice.
source "$(dirname "$0")/stress.sh"

reused_ids() {
    needs namespaces
    # The shell is PID 1, and keeps the namespace until the monitor has closed the trace.
    # shellcheck disable=SC2016 # the inner shell expands it
    wrapper=(unshare --map-root-user --pid --fork --mount-proc
        sh -c '"$@" && while pgrep -x afftrace >/dev/null; do sleep 0.05; done' sh)
    stress stress_volume reused-ids "$1"
    (($(afftrace report --json | jq '.threads | map(select(.tid == 5000)) | length') > $1 / 10))
}

check_both "short threads" stress stress_volume short-threads "$(size 1000000 10000)"
check_both "live threads" stress stress_volume live-threads "$(size 10000 1000)"
check_both "forks" stress stress_volume forks "$(size 100000 1500)"
check_both "64 processes writing at once" stress stress_volume writers "$(size 10000 300)"
check_both "reused process and thread ids" reused_ids "$(size 5000 300)"
finish
