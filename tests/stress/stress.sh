# shellcheck shell=bash
# What the stress tests share. STRESS=short takes the small sizes, and STRESS_SEED picks the masks.
source "$(dirname "${BASH_SOURCE[0]}")/../lib/tap.sh"

export STRESS_SEED=${STRESS_SEED:-1}
export STRESS_PLUGIN=$PROGRAMS/libearly.so
echo "# STRESS_SEED=$STRESS_SEED"
needs two_cpus

# size FULL SHORT
size() {
    if [[ ${STRESS:-} == short ]]; then echo "$2"; else echo "$1"; fi
}

# check_both NAME FUNCTION [ARGUMENT...]: with no policy, and under auto.
check_both() {
    check "$1, no policy" "${@:2}"
    AFFSHIM_POLICY=auto check "$1, auto" "${@:2}"
}

# Leaves the report in report.json, without its last part, which may list a million threads.
trace_is_closed() {
    { afftrace report --json || true; } | head -c 500000 | sed 's/,"threads":\[{"host".*/}/' >report.json
    json_is report.json .running false
}

# The trace holds exactly the events that the program tallied in the file `expected`.
counts_match() {
    wait_for trace_is_closed
    afftrace events --json | grep -oE '"kind":"((process|thread)_(start|exit)|set_affinity)"' |
        awk -F '"' '{ count[$4]++ } END { for (kind in count) print kind, count[kind] }' | sort >counted
    cat counted
    is "$(<counted)" "$(grep -v ' 0$' expected)"
    json_is report.json .lost_events 0
}

# Stress may keep the monitor from its samples, but must cost the trace nothing else.
only_samples_may_lack() {
    json_is report.json '.missing | map(select(endswith("have no samples.") | not))' '[]'
}

# stress PROGRAM CASE COUNT: runs it to its end, after the words of the array `wrapper`.
stress() {
    timeout -k 5 "$(size 3000 300)" "${wrapper[@]}" shim "$PROGRAMS/$1" "${@:2}" >expected
    counts_match
    only_samples_may_lack
}
wrapper=()

# steady_begin CASE THREADS: starts stress_steady as $job, and finds its $monitor.
steady_begin() {
    shim "$PROGRAMS/stress_steady" "$@" >expected &
    job=$!
    rounds_pass
    wait_for monitor_pid
    monitor=$(monitor_pid)
}

rounds_reach() {
    (($(stat -c %s rounds) >= $1))
}

# The job gets on with its work.
rounds_pass() {
    wait_for test -e rounds
    wait_for rounds_reach $(($(stat -c %s rounds) + $(size 200 15)))
}

steady_end() {
    touch stop
    wait "$job"
    wait_for is_gone "$monitor"
    counts_match
}
