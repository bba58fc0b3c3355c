#!/usr/bin/env bash
# Three jobs share 48 cores. loader_guest.t does the same with PyTorch.
source "$(dirname "$0")/../lib/tap.sh"
in_guest 2x24x1
source "$ROOT/tests/lib/affinity.sh"
export MAIN_THREADS=1

jobs_take_different_cores() {
    local workers
    for workers in 8 16 24; do
        start_under spread "$PROGRAMS/masks" set=0 forks=8 [ via=syscall set=0 name=worker busy=stop ]
        await_masks worker "cores=$workers nodes=$((workers / 2)),$((workers / 2))"
    done
}
check "three bound jobs of 8 workers end up on 24 cores" jobs_take_different_cores

finish
