#!/usr/bin/env bash
# Real jobs that are slow for a reason in their code: the report gives the limit, a marked line and
# the fix, and the fixed twin does not raise that problem.
source "$(dirname "$0")/../lib/tap.sh"
source "$ROOT/tests/lib/slow.sh"
needs two_cpus env:wheels

broken() {
    [[ $3 == - ]] || needs "$3"
    slow_record "$1" "$3"
    where_shows_the_line "$1"
    [[ $2 == - ]] || names_the_cause "$1" "$2" "$4"
}

fixed() {
    [[ $3 == - ]] || needs "$3"
    slow_record "$1" "$3" FIXED=1
    raises_none '.severity == "problem" and (.id | IN($ids[]))' "$2"
}

while read -r job limit setting fix; do
    check "$job" broken "$job" "$limit" "$setting" "$fix"
    [[ $limit == - ]] || check "$job, fixed" fixed "$job" "$limit" "$setting"
done < <(slow_jobs)
finish
