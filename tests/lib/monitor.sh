# shellcheck shell=bash
# For tests of what the monitor records. Jobs run tests/programs/activity.c.

# start COMMAND...: starts a job, and waits for its threads. Sets $started and the program's $pid.
start() {
    rm -f ready stop
    "$@" &
    started=$!
    wait_for test -s ready
    # shellcheck disable=SC2034 # for the caller
    pid=$(<ready)
}

# stop: ends the job, and waits for the end of its trace.
stop() {
    local monitor
    monitor=$(monitor_pid)
    touch stop
    wait "$started"
    wait_for is_gone "$monitor"
}

# records KIND: those of one kind so far, as a JSON array.
records() {
    "$TOOLS/monitor_records" . | jq -c --arg kind "$1" 'map(select(.kind == $kind))'
}

records_hold() {
    records "$1" | json_holds - "${@:2}"
}

# await KIND FILTER [JQ_OPTION...]: waits until the filter holds for the records of that kind.
await() {
    wait_for records_hold "$@"
}

# await_event FILTER [JQ_OPTION...]: waits for an event that the filter selects.
await_event() {
    wait_for has_event "$@"
}

has_event() {
    events 2>/dev/null | json_holds - "any($1)" "${@:2}"
}

# last_cgroup: the one that with_quota made last.
last_cgroup() {
    realpath "$(tail -n 1 "$SCRATCH/cgroups")"
}
