# shellcheck shell=bash
# Comparing what the shim recorded of masks with what the kernel saw.

# strace_affinity COMMAND...: runs it, and leaves its sched_setaffinity calls in strace.log.
strace_affinity() {
    strace -f -qq --seccomp-bpf -e trace=sched_setaffinity -e signal=none -o strace.log "$@"
}

# calls_match_strace: each thread's calls, with target, request and errno, are those of strace.log.
calls_match_strace() {
    perl -MErrno -ne '
        ($pending{$1} = $2, next) if /^(\d+) +(.*) <unfinished/;
        s/^(\d+) +<\.\.\. \w+ resumed>/$1 $pending{$1}/;
        /^(\d+) +sched_setaffinity\((-?\d+), \d+, (\[.*\]|\w+)\s*\) += (?:0|-1 (\w+))/ or next;
        my ($tid, $target, $mask, $error) = ($1, $2 || $1, $3, $4 ? Errno->can($4)->() : 0);
        print join(" ", $tid, $error ? "failed" : $target, $error, $mask =~ /^\[/ ? $mask =~ /\d+/g : ()), "\n";
    ' strace.log | sort -s -n -k1,1 >kernel.calls
    afftrace events --json | jq -r 'select(.kind == "set_affinity")
        | [.tid, if .errno > 0 then "failed" else .target end, .errno] + [.requested // "" | split(",")[] | split("-") | map(tonumber)
            | range(first; last + 1)] | join(" ")' | sort -s -n -k1,1 >shim.calls
    [[ -s kernel.calls ]] || fail "strace saw no call"
    diff kernel.calls shim.calls
}

await_masks() {
    "$PROGRAMS/await_masks" "$@"
}

# start_under POLICY [VARIABLE=VALUE...] COMMAND...: in the background, until the check ends.
start_under() {
    shim "AFFSHIM_POLICY=$1" "${@:2}" &
    defer wait "$!"
    defer eval ': >stop'
}
