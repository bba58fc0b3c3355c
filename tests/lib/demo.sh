# shellcheck shell=bash
# For the tests that run the demo from somewhere else than the build folder.

# is_found_and_fixed AFFTRACE TRACES: of the two traces there, one has the fault and one the moves.
# The fault may be a note: it is one where other programs keep the second CPU busy.
is_found_and_fixed() {
    local job
    for job in "$2"/affshim-*; do
        "$1" report --json "$job" | jq --argjson moves "$("$1" events --json --kind placement "$job" | wc -l)" \
            '{ moved: ($moves > 0), complete,
               stacked: any(.findings[]; .id == "stacked" and .cause.variable == "OMP_PROC_BIND") }'
    done | jq -s 'sort_by(.moved)' | json_is - . \
        '[{"moved":false,"complete":true,"stacked":true},{"moved":true,"complete":true,"stacked":false}]'
}
