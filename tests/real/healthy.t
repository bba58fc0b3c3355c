#!/usr/bin/env bash
# Never cry wolf: varied workloads with nothing wrong give no problem.
source "$(dirname "$0")/../lib/tap.sh"
source "$ROOT/tests/lib/judge.sh"
needs two_cpus

healthy() {
    local python=()
    needs "$2"
    [[ $2 != env:* ]] || python=("$ENVS/${2#env:}/bin/python")
    record AT_LEAST=1 "${python[@]}" "$SCENARIOS/healthy/$1"
    contains output '^elapsed=[0-9.]+ checksum=.'
    is_healthy
}

while read -r file prerequisite _; do
    check "$file" healthy "$file" "$prerequisite"
done < <(grep -v '^#' "$SCENARIOS/healthy/workloads.txt")
finish
