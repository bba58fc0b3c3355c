#!/usr/bin/env bash
# Real torchrun: two ranks and their DataLoader workers give one report.
source "$(dirname "$0")/../lib/tap.sh"
source "$ROOT/tests/lib/cluster.sh"
needs env:torch
in_cluster

torchrun=("$ENVS/torch/bin/torchrun" --nproc-per-node 2)
script=$ROOT/tests/programs/ddp.py

# trains COMMAND...
trains() {
    "$@" >out
    is "$(grep checksum= out | uniq -c | awk '{ print $1 }')" 2
    is_one_job '[0,1]'
    json_is report.json '[.threads[] | select(.rank != null and .name == "pt_data_worker")]
        | group_by(.rank) | map(map(.pid) | unique | length)' '[2,2]'
}
check "one job under 'afftrace run'" trains afftrace run -- "${torchrun[@]}" --standalone "$script"
check 'one job when only the ranks are preloaded' \
    trains "${torchrun[@]}" --no-python shim "$ENVS/torch/bin/python" "$script"

# Without --standalone, every launch gives its ranks the same run id, address and port.
keeps_launches_apart() {
    "${torchrun[@]}" --no-python shim sleep 0.2
    "${torchrun[@]}" --no-python shim sleep 0.2
    is "$(job_count)" 2
    has_two_ranks
}
check 'two launches in one directory stay apart' keeps_launches_apart

finish
