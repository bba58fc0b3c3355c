# shellcheck shell=bash
# For tests that record a run and check the judgement on it. Source it after lib/tap.sh.
source "$ROOT/tests/lib/steal.sh"

# shellcheck disable=SC2034 # for the tests
SCENARIOS=$ROOT/tests/scenarios

# record [PREFIX... --] [VARIABLE=VALUE...] COMMAND...: runs it under the shim, and writes its
# report to report.json. The prefix, such as `with_quota 1`, stays outside the job.
record() {
    local prefix=() words=() word traces ticks
    for word; do
        if [[ $word == -- ]]; then prefix=("${words[@]}") words=(); else words+=("$word"); fi
    done
    traces=$(mktemp -d "$PWD/traces.XXXXXX")
    chmod a+rwx "$traces"
    ticks=$(cpu_ticks)
    AFFSHIM_TRACE=$traces "${prefix[@]}" shim "${words[@]}" >output
    skip_if_stolen "$ticks" "$(cpu_ticks)"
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

# raises_none FILTER: no finding passes the filter, in which $ids are the other arguments.
raises_none() {
    local raised
    raised=$(jq -r --args "\$ARGS.positional as \$ids | [.findings[] | select($1).id] | join(\" \")" "${@:2}" <report.json)
    [[ -z $raised ]] || fail "false alarm: $raised"
}

# only_problems [ID...]
only_problems() {
    json_is report.json '[.findings[] | select(.severity == "problem").id] | join(" ")' "$*"
}

# lacks_findings ID...
lacks_findings() {
    raises_none '.id | IN($ids[])' "$@"
}

# is_healthy [ID...]: and has none of these findings, not even as a note.
is_healthy() {
    raises_none '.severity == "problem" or (.id | IN($ids[]))' "$@" && json_is report.json .verdict healthy
}

# says REGEX: the report's text, unwrapped, matches.
says() {
    afftrace report "$TRACE" | tr -s ' \n' ' ' | contains - "$1"
}

# never_says REGEX
never_says() {
    afftrace report "$TRACE" | tr -s ' \n' ' ' | lacks - "$1"
}
