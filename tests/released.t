#!/usr/bin/env bash
# Traces of released formats must open, whole, in every later release. Never remake a fixture.
source "$(dirname "$0")/lib/tap.sh"

# The demo program under OMP_PROC_BIND=true, on two CPUs.
format_1() {
    local trace=$ROOT/tests/fixtures/format-1
    afftrace report --json "$trace" >report.json
    json_is report.json '[.verdict, .complete, .lost_events, (.threads | length)]' '["problem",true,0,5]'
    json_is report.json '.findings[0] | [.id, .cause.library, .cause.variable]' \
        '["stacked","libgomp.so.1.0.0","OMP_PROC_BIND"]'
    events "$trace" | json_is - 'group_by(.kind) | map("\(length) \(.[0].kind)") | join(", ")' \
        '2 cpu_query, 1 exec, 4 process_exit, 4 process_start, 1 runtime_load, 2 set_affinity, 1 thread_start'
}
check 'format 1 opens with every event, and its fault is found' format_1

finish
