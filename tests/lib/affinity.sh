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

# real_masks NAME: the kernel's mask of each thread of that name, sorted. MAIN_THREADS=1 leaves out
# the threads that only inherited the name.
real_masks() {
    local files=(/proc/[0-9]*/status)
    [[ -n ${MAIN_THREADS:-} ]] || files=(/proc/[0-9]*/task/*/status)
    { grep -hsE '^(Name|Cpus_allowed_list):' "${files[@]}" || true; } |
        awk -v name="$1" '$1 == "Name:" { ours = $2 == name; next } ours { print $2 }' | sort -n | xargs
}

# masks_are NAME MASKS
masks_are() {
    is "$(real_masks "$1")" "$2"
}

# pins_cover NAME THREADS CORES PER_NODE: the threads have a CPU each, on so many cores, and the
# nodes that they use have so many each, fullest first.
pins_cover() {
    local masks cpu siblings cores=() nodes=()
    masks=$(real_masks "$1")
    [[ $masks =~ ^[0-9\ ]+$ ]] || fail "not all are pinned: $masks" || return
    for cpu in $masks; do
        read -r siblings <"/sys/devices/system/cpu/cpu$cpu/topology/thread_siblings_list"
        cores+=("$siblings")
        nodes+=("/sys/devices/system/cpu/cpu$cpu"/node*)
    done
    is "$(wc -w <<<"$masks") $(xargs -n1 <<<"$masks" | uniq | wc -l)" "$2 $2" &&
        is "$(printf '%s\n' "${cores[@]}" | sort -u | wc -l)" "$3" &&
        is "$(printf '%s\n' "${nodes[@]##*/}" | sort | uniq -c | sort -rn | awk '{ print $1 }' | xargs)" "$4"
}

# start POLICY [VARIABLE=VALUE...] COMMAND...: in the background, until the check ends.
start() {
    shim "AFFSHIM_POLICY=$1" "${@:2}" &
    defer wait "$!"
    defer touch stop
}
