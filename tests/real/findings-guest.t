#!/usr/bin/env bash
# Findings that need SMT, NUMA or cgroup v2. CPUs 0 and 1 share a core, and node 1 starts at CPU 8.
source "$(dirname "$0")/../lib/tap.sh"
source "$ROOT/tests/lib/judge.sh"
in_guest 2x4x2

PHASES=$PROGRAMS/phases
# Under emulation a sample is costly, so the monitor would choose to take very few.
export AFFSHIM_INTERVAL=200ms

# watch CHECK COMMAND...: runs the command until the report on its last seconds passes the check.
# How soon samples come depends on the emulator's speed, so no fixed length of run would do.
watch() {
    local traces
    traces=$(mktemp -d "$PWD/traces.XXXXXX")
    AFFSHIM_TRACE=$traces "${@:2}" &
    WAIT_SECONDS=5 wait_for shows "$traces" "$1"
    kill $!
    wait $! || true
    afftrace report "$traces"
}

shows() {
    sleep 1
    afftrace report --json --last 2s "$1" >report.json && eval "$2"
}

siblings() {
    watch 'first_is problem smt-siblings' shim "$PHASES" 600 work@2 work@3
    has smt-siblings '.fix.env == {AFFSHIM_POLICY: "spread"}'
    watch is_healthy shim "$PHASES" 600 work@2 work@4
    lacks_findings smt-siblings narrow-allocation
}

remote_memory() {
    echo 0 >/proc/sys/kernel/numa_balancing
    watch 'has remote-memory' shim "$PHASES" 0 touch@2 "then" 600 work@10
    has remote-memory '.summary | test("on node 1, far from the memory on node 0")'
    has remote-memory '.cause.text | test("first touched")'
    watch is_healthy shim "$PHASES" 0 touch@8 "then" 600 work@10
    lacks_findings remote-memory
}

allocation() {
    record taskset -c 4-7 -- "$PHASES" 1 work
    has narrow-allocation '.summary == "the job has 4 of 16 CPUs, which are 2 cores"'
}

quota() {
    watch 'first_is problem throttled' with_quota 1 shim "$PHASES" 600 work work
    watch is_healthy with_quota 3 shim "$PHASES" 600 work work
    lacks_findings throttled
}

task_limit() {
    local group=/sys/fs/cgroup/tasks tasks
    echo +pids >/sys/fs/cgroup/cgroup.subtree_control
    mkdir -p "$group"
    echo 16 >"$group/pids.max"
    mapfile -t tasks < <(seq 20 | sed "s/.*/sleep/")
    mkfifo go
    # The job holds still until its monitor has had time to read the limits.
    (echo 0 >"$group/cgroup.procs" && shim sh -c 'read -r _ <go; "$@"' - "$PHASES" 20 "${tasks[@]}") &
    WAIT_SECONDS=5 wait_for shows . is_healthy
    echo >go
    must_fail wait $!
    report .
    only_problems thread-create-failed
    says 'allows 16 processes and threads \(pids.max\)'
}

check "smt-siblings: two threads pinned to one core, but not to two" siblings
check "remote-memory: memory touched on the other node, but not on this one" remote_memory
check "narrow-allocation: CPUs that are half as many cores" allocation
check "throttled: a quota on cgroup v2" quota
check "thread-create-failed: pids.max" task_limit
finish
