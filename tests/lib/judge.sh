# shellcheck shell=bash
# For tests that record a run and check the judgement on it. Source it after lib/tap.sh.

# shellcheck disable=SC2034 # for the tests
SCENARIOS=$ROOT/tests/scenarios

# judge NAME FUNCTION [ARGUMENT...]: as `check`, with more tries.
judge() {
    check "$1" patiently "${@:2}"
}

# record [PREFIX... --] [VARIABLE=VALUE...] COMMAND...: runs it under the shim, and writes its
# report to report.json. The prefix, such as `with_quota 1`, stays outside the job.
record() {
    local prefix=() words=() word traces
    for word; do
        if [[ $word == -- ]]; then prefix=("${words[@]}") words=(); else words+=("$word"); fi
    done
    traces=$(mktemp -d "$PWD/traces.XXXXXX")
    chmod a+rwx "$traces"
    AFFSHIM_TRACE=$traces "${prefix[@]}" shim "${words[@]}" >output
    report "$traces"
}

# report TRACE [OPTION...]: writes report.json, and shows the text for when the check fails.
report() {
    TRACE=$1
    afftrace report --json "$@" | jq 'del(.threads)' >report.json
    afftrace report "$@"
}

# first_is SEVERITY ID [FILTER]: the report opens with this finding, of which the filter holds.
first_is() {
    json_is report.json '.findings[0] | "\(.severity) \(.id)"' "$1 $2" &&
        has "$2" "${3:-true}"
}

# has ID [FILTER]
has() {
    json_holds report.json "any(.findings[]; .id == \"$1\" and (${2:-true}))"
}

# only_problems [ID...]
only_problems() {
    json_is report.json '[.findings[] | select(.severity == "problem").id] | join(" ")' "$*"
}

# lacks_findings ID...
lacks_findings() {
    json_is report.json "[.findings[].id | select(IN(\$ids | splits(\" \")))]" '[]' --arg ids "$*"
}

# is_healthy [ID...]: and has none of these findings, not even as a note.
is_healthy() {
    json_is report.json .verdict healthy && lacks_findings "$@"
}

# says REGEX: the report's text, unwrapped, matches.
says() {
    afftrace report "$TRACE" | tr -s ' \n' ' ' | contains - "$1"
}
