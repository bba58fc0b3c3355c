#!/usr/bin/env bash
# A long PyTorch training, bare, with no policy and under auto, side by side: the same losses, exact
# counts, and no growth in memory between a sixth of the way and the end.
source "$(dirname "$0")/stress.sh"
needs env:torch

seconds=${STRESS_TRAINING_SECONDS:-1800}
epochs=$((seconds / 2))
declare -A jobs

epochs_reach() {
    (($(wc -l <"$1/losses") >= $2))
}

# resident PID [PATTERN]: the kilobytes in memory, of all mappings or of those that match.
resident() {
    awk -v pattern="${2:-.}" '/^[0-9a-f]+-/ { wanted = $0 ~ pattern } wanted && /^Rss:/ { sum += $2 }
        END { print sum + 0 }' "/proc/$1/smaps"
}

# Adds a line to RUN/memory: the program's heap and stacks, the shim's own mappings, the monitor.
memory_note() (
    cd "$1" || exit
    WAIT_SECONDS=$((3 * seconds + 120)) wait_for epochs_reach . "$2"
    if [[ $1 != bare ]]; then monitor_find; fi
    echo "$(awk '/^RssAnon/ { print $2 }' "/proc/${jobs[$1]}/status")" \
        "$(resident "${jobs[$1]}" 'libaffshim|SYSV|[.]trace')" "${monitor:+$(resident "$monitor")}" >>memory
)

# growth RUN COLUMN
growth() {
    awk -v column="$2" 'NR == 1 { first = $column } END { print $column - first }' "$SCRATCH/$1/memory"
}

unharmed() {
    cd "$SCRATCH/$1"
    is "$(<status)" 0
    cmp losses ../bare/losses
    wait_for trace_is_closed
    json_is report.json '[.complete, .lost_events]' '[true,0]'
    events >events.json
    json_is events.json 'map(select(.kind == "process_start" and .via == "fork")) | length' $((2 * epochs))
    json_is events.json 'map(select(.kind == "set_affinity" and .via == "sched_setaffinity")) | length' "$epochs"
}

# Python's own heap wanders by a few hundred kilobytes.
no_growth() {
    (($(growth "$1" 1) <= $(growth bare 1) + 2048)) || fail "the program grew: $(<"$SCRATCH/$1/memory")"
    (($(growth "$1" 2) <= 512)) || fail "the shim's mappings grew: $(<"$SCRATCH/$1/memory")"
    (($(growth "$1" 3) <= 512)) || fail "the monitor grew: $(<"$SCRATCH/$1/memory")"
}

for run in bare observe auto; do
    mkdir $run
    [[ $run == bare ]] || wrapper=(shim "AFFSHIM_POLICY=$run")
    (cd $run && exec "${wrapper[@]}" "$ENVS/torch/bin/python" "$ROOT/tests/stress/train.py" "$seconds" >losses) &
    jobs[$run]=$!
done
for epoch in $((epochs / 6)) $((epochs / 2)) $((epochs - 1)); do
    notes=()
    for run in "${!jobs[@]}"; do
        memory_note "$run" "$epoch" &
        notes+=($!)
    done
    wait "${notes[@]}"
done
for run in bare observe auto; do
    wait "${jobs[$run]}"
    echo $? >$run/status
    sed "s/^/# $run, kB of program, shim and monitor: /" $run/memory
done

for run in observe auto; do
    check "$run: the same losses and exact counts" unharmed $run
    check "$run: memory does not grow" no_growth $run
done
finish
