#!/usr/bin/env bash
# Findings that need SMT, NUMA or cgroup v2. CPUs 0 and 1 share a core, and node 1 starts at CPU 8.
source "$(dirname "$0")/../lib/tap.sh"
source "$ROOT/tests/scenarios/judge.sh"
in_guest 2x4x2

PHASES=$PROGRAMS/phases

siblings() {
    record "$PHASES" 2 work@2 work@3
    first_is problem smt-siblings '.fix.env == {AFFSHIM_POLICY: "spread"}'
    record "$PHASES" 1.5 work@2 work@4
    lacks_findings smt-siblings
}

remote_memory() {
    record "$PHASES" 0 touch@2 "then" 3 work@10
    has remote-memory '.summary | test("on node 1, far from the memory on node 0")'
    record "$PHASES" 0 touch@8 "then" 2 work@10
    lacks_findings remote-memory
}

allocation() {
    record taskset -c 4-7 -- "$PHASES" 1 work
    has narrow-allocation '.summary == "the job has 4 of 16 CPUs, which are 2 cores"'
    record "$PHASES" 0.6 work
    lacks_findings narrow-allocation
}

quota() {
    record with_quota 1 -- "$PHASES" 2 work work
    first_is problem throttled
    record with_quota 3 -- "$PHASES" 1.5 work work
    lacks_findings throttled
}

task_limit() {
    local group=/sys/fs/cgroup/tasks tasks
    echo +pids >/sys/fs/cgroup/cgroup.subtree_control
    mkdir -p "$group"
    echo 12 >"$group/pids.max"
    mapfile -t tasks < <(seq 20 | sed "s/.*/sleep/")
    record sh -c "echo 0 >$group/cgroup.procs && exec \"\$@\"" - -- \
        sh -c '"$@" || true' - "$PHASES" 20 "${tasks[@]}"
    only_problems thread-create-failed
    says 'allows 12 processes and threads \(pids.max\)'
}

judge "smt-siblings: two threads pinned to one core, but not to two" siblings
judge "remote-memory: memory touched on the other node, but not on this one" remote_memory
judge "narrow-allocation: CPUs that are half as many cores" allocation
judge "throttled: a quota on cgroup v2" quota
judge "thread-create-failed: pids.max" task_limit
finish
