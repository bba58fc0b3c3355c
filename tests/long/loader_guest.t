#!/usr/bin/env bash
# PyTorch DataLoaders that OpenMP has bound, with 8 workers each, on 48 cores in two nodes.
source "$(dirname "$0")/../lib/tap.sh"
needs env:torch
export MANYCORE_TIMEOUT=3000
in_guest 2x24x1
source "$ROOT/tests/lib/affinity.sh"
export MAIN_THREADS=1 WAIT_SECONDS=1800 WORKERS=8 SAMPLES=100000 OMP_PROC_BIND=true
# 48 spinning threads would take all of the emulator's time.
export OMP_WAIT_POLICY=passive

loader_start() {
    shim "AFFSHIM_POLICY=$1" "$ENVS/torch/bin/python" "$ROOT/tests/scenarios/loader.py" &
}

timeline_queues_workers() {
    sleep 5
    afftrace timeline --by cpu --last 5s | tee timeline
    grep -qE 'cpu 0 .*QQQ.*8 loader.py workers' timeline
}

workers_are_stacked() {
    loader_start observe
    await_masks pt_data_worker "0 0 0 0 0 0 0 0"
    wait_for timeline_queues_workers
    afftrace threads --json >threads.json
    json_is threads.json '[.. | objects | select(.name? == "pt_data_worker" and .pid == .tid).mask] | join(" ")' "0 0 0 0 0 0 0 0"
}
check "without a policy, all workers are on CPU 0" workers_are_stacked

workers_are_spread() {
    await_masks pt_data_worker ""
    loader_start spread
    await_masks pt_data_worker "cores=8 nodes=4,4"
    loader_start spread
    loader_start spread
    await_masks pt_data_worker "cores=24 nodes=12,12"
}
check "under spread, one job has four cores on each node, and three have 24 cores" workers_are_spread

finish
