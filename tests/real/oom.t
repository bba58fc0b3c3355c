#!/usr/bin/env bash
# The kernel's OOM killer, in the guest so that it can pick no other victim.
source "$(dirname "$0")/../lib/tap.sh"
in_guest 2x4x2
source "$ROOT/tests/lib/record.sh"

loses_nothing() {
    local group=/sys/fs/cgroup/affshim-oom
    echo +memory >/sys/fs/cgroup/cgroup.subtree_control
    mkdir "$group"
    echo 64M >"$group/memory.max"
    exits 137 sh -c 'echo $$ >"$0/cgroup.procs" && exec "$@"' "$group" \
        shim "$PROGRAMS/counted_calls" returned 700 hoard
    contains "$group/memory.events" '^oom_kill [1-9]'
    is "$(count_of set_affinity)" 700
}
check 'a job that the OOM killer ends has every call in its trace' loses_nothing

finish
