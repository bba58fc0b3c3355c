#!/usr/bin/env bash
# Telling spinning from work, with perf events and with the shim's timers.
source "$(dirname "$0")/lib/tap.sh"
source "$ROOT/tests/lib/monitor.sh"

# What most of each thread's samples were, once every thread has enough of them.
verdicts='group_by(.name) | map({name: .[0].name, all: (map(.samples) | add),
    spin: (map(.spinning) | add), yield: (map(.yielding) | add)} | select(.all >= 20) |
    {(.name): (if .spin > .all / 2 then "spin" elif .yield > .all / 3 then "yield"
        elif .spin + .yield < .all / 10 then "work" else "unclear" end)}) | add | del(.activity)'

loops_are_told_apart() {
    start "$@" "$PROGRAMS/activity" work chase spin watch check fault
    await profile "$verdicts == {work: \"work\", chase: \"work\", fault: \"work\", spin: \"spin\",
        watch: \"spin\", check: \"yield\"}"
    stop
    records_hold window 'last.profiled'
    # Beside busy threads, one that yields would hardly run.
    rm -r affshim-*
    start "$@" "$PROGRAMS/activity" yield
    await profile "($verdicts) == {yield: \"yield\"} and any(.yielding > 0 and .library == \"activity\")"
    stop
}

with_perf_events() {
    needs perf_events
    loops_are_told_apart as_user shim
}
check "perf events tell spinning, yielding and polling from work, without root" with_perf_events
check "so do timers, where perf events are denied" \
    loops_are_told_apart "$PROGRAMS/forbid_perf" deny shim AFFSHIM_PROFILE=1

many_threads_take_turns() {
    needs perf_events
    start shim "$PROGRAMS/activity" 'work*12' lock
    await profile 'map(select(.name == "work").tid) | unique | length == 12'
    records_hold profile 'all(.name != "lock") and (group_by(.t) | all(map(.tid) | unique | length <= 8))'
    stop
}
check "busy threads take turns, and sleepers get none" many_threads_take_turns

# The first turn may be given on part of a window.
nappers_are_spared() {
    needs perf_events two_cpus
    start "$@" shim "$PROGRAMS/activity" work nap
    await profile '(map(select(.name == "work")) | length > 7) and any(.name == "nap")'
    stop
    records_hold profile 'map(select(.name == "work"))[1].t as $from
        | def samples(thread): map(select(.name == thread and .t > $from).samples) | add // 0;
        samples("nap") < samples("work") / 5'
}
check "a thread that sleeps thousands of times a second is seldom sampled" nappers_are_spared
check "and is seldom sampled if it queues too" nappers_are_spared taskset -c "$CPU0"

denied_means_no_profile() {
    start "$PROGRAMS/forbid_perf" kill shim "$PROGRAMS/activity" spin
    await sample 'map(select(.name == "spin")) | length > 5'
    is "$(cat "/proc/$pid/timers" 2>/dev/null)" ''
    stop
    records_hold window 'all(.profiled | not)'
    afftrace report --json | json_is - .complete true
}
check "a filter that kills on perf_event_open costs only the profile" denied_means_no_profile

timers_harm_nothing() {
    needs python3
    "$PROGRAMS/forbid_perf" deny shim AFFSHIM_PROFILE=1 python3 -c '
import os, signal, time
def burn():
    end = time.process_time() + 0.1
    while time.process_time() < end: pass
burn()
signal.signal(signal.SIGURG, signal.SIG_DFL)
burn()
os.execvp("env", ["env", "-u", "LD_PRELOAD", "awk", "BEGIN { while (i++ < 1e6); exit 7 }"])' && return 1
    is $? 7
}
check "a program that resets its handlers or execs survives the timers" timers_harm_nothing

finish
