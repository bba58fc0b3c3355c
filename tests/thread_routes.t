#!/usr/bin/env bash
# Every route to a thread, and every way of ending, is recorded.
source "$(dirname "$0")/lib/tap.sh"
source "$ROOT/tests/lib/record.sh"

# follows ROUTE VIA ENDINGS
follows() {
    needs strace
    matches_strace "$PROGRAMS/thread_routes" "$1"
    events --kind thread_start | json_is - 'map([.via, .library, .errno])' "[[\"$2\",\"thread_routes\",0]]"
    events --kind thread_exit | json_is - 'map(.ending) | join(" ")' "$3"
}
check 'a thread that returns' follows return pthread_create return
check 'a thread that calls pthread_exit' follows pthread_exit pthread_create pthread_exit
check 'a cancelled thread' follows cancel pthread_create cancel
check 'a main thread that leaves first' follows main_exit pthread_create 'pthread_exit return'
check 'a C11 thread' follows thrd_create thrd_create return
check 'a C11 thread that calls thrd_exit' follows thrd_exit thrd_create pthread_exit
check 'hooks fit the smallest stack' follows smallest_stack pthread_create return

counts_once() {
    shim "$PROGRAMS/thread_routes" slow_destructor
    events --kind thread_start | json_is - length 1
}
check 'a thread that is sampled long after its exit counts once' counts_once

keeps_the_errno() {
    shim "$PROGRAMS/thread_routes" failure
    events --kind thread_start | json_is - 'map([.library, .errno])' '[["thread_routes",11]]'
}
check 'a failed creation keeps its errno' keeps_the_errno

keeps_later_names() {
    shim "$PROGRAMS/thread_routes" names
    events --kind thread_name | json_is - 'map(select(.tid != .pid and (.observed | not)).name)' \
        '["its own, and mu","given"]'
}
check 'later names are kept, and refused ones are not' keeps_later_names

# The monitor takes no samples here, so the times are the thread's own.
keeps_cpu_time() {
    shim AFFSHIM_INTERVAL=off "$PROGRAMS/thread_routes" "$1" </dev/urandom
    afftrace threads --json | json_holds - ".threads[1] | .cpu_s >= 0.039 and $2"
}
check 'a short thread keeps its user time' keeps_cpu_time user_time '.system_s < .cpu_s'
check 'a short thread keeps its system time' keeps_cpu_time system_time '.system_s > 0'

finish
