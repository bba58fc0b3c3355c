#!/usr/bin/env bash
# Advice in a framework's own words is given for the real library, and taking it ends the problem.
# TEST_VERBOSE=1 shows the job's rate before and after.
source "$(dirname "$0")/../lib/tap.sh"
source "$ROOT/tests/lib/judge.sh"
needs two_cpus

# advises FILE CASE ENVIRONMENT FINDING FIX
advises() {
    local job=("$ENVS/$3/bin/python" -B "$SCENARIOS/advice/$1" "$2")
    needs "env:$3"
    record "${job[@]}"
    echo "before: $(<output)"
    json_holds report.json 'any(.findings[]; .id == $id and (.fix.text | test($fix)))' --arg id "$4" --arg fix "$5"
    record FIXED=1 "${job[@]}"
    echo "after: $(<output)"
    raises_none '.severity == "problem" and .id == $ids[0]' "$4"
}

while read -r file case environment finding fix; do
    check "$case" advises "$file" "$case" "$environment" "$finding" "$fix"
done < <(grep -v '^#' "$SCENARIOS/advice/cases.txt")
finish
