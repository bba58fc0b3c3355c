#!/usr/bin/env bash
# A long PyTorch training, bare, with no policy and under auto, side by side: the same losses, exact
# counts, and no growth in memory between a sixth of the way and the end.
source "$(dirname "$0")/stress.sh"
needs env:torch

seconds=${STRESS_TRAINING_SECONDS:-1800}
declare -A jobs
SHIM_MAPPINGS='libaffshim|SYSV|[.]trace'

# mapped FIELD PID [PATTERN]: a field of smaps, over all mappings or over those that match.
mapped() {
    awk -v field="$1:" -v pattern="${3:-.}" '/^[0-9a-f]+-/ { wanted = $0 ~ pattern }
        wanted && $1 == field { sum += $2 } END { print sum + 0 }' "/proc/$2/smaps"
}

# Adds a line to RUN/memory: the program's heap, the size of the shim's mappings, the monitor's heap,
# and the resident part of those mappings.
memory_note() (
    cd "$1" || exit
    if [[ $1 != bare ]]; then monitor=$(monitor_pid); fi
    echo "$(awk '/^RssAnon/ { print $2 }' "/proc/${jobs[$1]}/status")" \
        "$(mapped Size "${jobs[$1]}" "$SHIM_MAPPINGS")" "${monitor:+$(mapped Anonymous "$monitor")}" \
        "$(mapped Rss "${jobs[$1]}" "$SHIM_MAPPINGS")" >>memory
)

# growth RUN COLUMN
growth() {
    awk -v column="$2" 'NR == 1 { first = $column } END { print $column - first }' "$SCRATCH/$1/memory"
}

unharmed() {
    cd "$SCRATCH/$1"
    is "$(<status)" 0
    local epochs shared
    epochs=$(wc -l <losses)
    shared=$(printf '%s\n' "$epochs" "$(wc -l <../bare/losses)" | sort -n | sed -n 1p)
    echo "$epochs epochs"
    ((shared > 0))
    cmp <(head -n "$shared" losses) <(head -n "$shared" ../bare/losses)
    wait_for trace_is_closed
    only_samples_may_lack
    events >events.json
    json_is events.json 'map(select(.kind == "process_start" and .via == "fork")) | length' $((2 * epochs))
    json_is events.json 'map(select(.kind == "set_affinity" and .via == "sched_setaffinity")) | length' "$epochs"
}

# Python's own heap wanders by a few hundred kilobytes, and so does the mapped part of the trace.
no_growth() {
    (($(growth "$1" 1) <= $(growth bare 1) + 2048)) || fail "the program grew: $(<"$SCRATCH/$1/memory")"
    (($(growth "$1" 2) <= 512)) || fail "the shim's mappings grew: $(<"$SCRATCH/$1/memory")"
    (($(growth "$1" 3) <= 512)) || fail "the monitor grew: $(<"$SCRATCH/$1/memory")"
    (($(growth "$1" 4) <= 384)) || fail "the shim's resident part grew: $(<"$SCRATCH/$1/memory")"
}

for run in bare observe auto; do
    mkdir $run
    [[ $run == bare ]] || wrapper=(shim "AFFSHIM_POLICY=$run")
    (cd $run && exec "${wrapper[@]}" "$ENVS/torch/bin/python" "$ROOT/tests/stress/train.py" >losses) &
    jobs[$run]=$!
done
for pause in $((seconds / 6)) $((seconds / 3)) $((seconds / 2)); do
    sleep "$pause"
    for run in bare observe auto; do memory_note "$run"; done
done
touch {bare,observe,auto}/stop
for run in bare observe auto; do
    wait "${jobs[$run]}"
    echo $? >$run/status
    sed "s/^/# $run, kB of program, shim, monitor and resident shim: /" $run/memory
done

for run in observe auto; do
    check "$run: the same losses and exact counts" unharmed $run
    check "$run: memory does not grow" no_growth $run
done
finish
