#!/usr/bin/env bash
# The affinity hooks without a policy: every route is recorded, and none behaves differently.
source "$(dirname "$0")/lib/tap.sh"
source "$ROOT/tests/lib/affinity.sh"
needs two_cpus

masks=$PROGRAMS/masks

route_is_recorded() {
    needs strace
    strace_affinity shim "$masks" "via=$1" "set=$CPU0" told set=1000 "set=$CPU1,1000" real "set=$CPU1,1000" \
        threads=2 [ "via=$1" "set=$CPUS" ] forks=2 [ "via=$1" "set=$CPU0" ] >out
    is "$(xargs <out)" "told $CPU0 errno 22 real $CPU1"
    calls_match_strace
    events | json_is - 'map(select(.kind == "set_affinity"))[:4] | map([.via, .library, .applied])' \
        "$(jq -nc --arg via "$2" --arg a "$CPU0" --arg b "$CPU1" '[$a, null, $b, $b] | map([$via, "masks", .])')"
}
check "sched_setaffinity matches strace" route_is_recorded sched sched_setaffinity
check "pthread_setaffinity_np matches strace" route_is_recorded pthread pthread_setaffinity_np
check "syscall() matches strace" route_is_recorded syscall syscall

attribute_is_recorded() {
    needs strace
    strace_affinity shim "$masks" threads=1 [ real ] join "attr=$CPU1" threads=1 [ real ] join \
        attr=1000 threads=1 [ real ] >out
    is "$(xargs <out)" "real $CPUS real $CPU1 errno 22"
    calls_match_strace
    events | json_is - 'map(select(.kind == "set_affinity").via) | unique' '["pthread_attr_setaffinity_np"]'
}
check "a thread attribute's mask matches strace" attribute_is_recorded

caller_is_named() {
    shim "$masks" via=peer "set=$CPU0" told
    events | json_is - 'map(select(.library == "libmasks_peer.so").kind)' '["set_affinity","cpu_query"]'
}
check "the calling library is named" caller_is_named

odd_calls_are_unchanged() {
    "$PROGRAMS/odd_affinity" >bare
    shim "$@" "$PROGRAMS/odd_affinity" >shimmed
    diff bare shimmed
    events | json_is - 'map(select(.kind == "set_affinity").errno)' '[0,22,22,3,3,14,14,0,22,0,0]'
    events --kind set_affinity | json_is - '.[-1].requested' "$CPUS,1000"
}
check "odd calls give the same results" odd_calls_are_unchanged
check "odd calls give the same results under a policy" odd_calls_are_unchanged AFFSHIM_POLICY=unpin

finish
