#!/usr/bin/env bash
# The affinity hooks and spread on a real PyTorch DataLoader that OpenMP has bound.
source "$(dirname "$0")/../lib/tap.sh"
source "$ROOT/tests/lib/affinity.sh"
needs env:torch two_cpus

python=$ENVS/torch/bin/python
loader=$ROOT/tests/scenarios/loader.py
export SAMPLES=48

every_call_is_recorded() {
    needs strace
    strace_affinity shim OMP_PROC_BIND=true "$python" "$loader"
    calls_match_strace
    events | json_holds - 'map(select(.kind == "set_affinity" and .via == "syscall")) | length > 10'
}
check "set_affinity events match strace one for one" every_call_is_recorded

spread_frees_workers() {
    local threads='import runpy, sys, torch; runpy.run_path(sys.argv[1], run_name="__main__"); print(torch.get_num_threads())'
    OMP_PROC_BIND=true "$python" -c "$threads" "$loader" | sed 's/elapsed=[^ ]*//' >bare
    shim AFFSHIM_POLICY=spread OMP_PROC_BIND=true "$python" -c "$threads" "$loader" | sed 's/elapsed=[^ ]*//' >spread
    diff bare spread
    events | json_is - '[.[] | select(.kind == "process_start" and .via == "fork").pid] as $workers
        | map(select(.kind == "placement" and (.pid | IN($workers[])) and (.reason | test("^spread"))).pid)
        | unique | length' 2
}
check "spread moves both workers, and keeps the checksum and the thread count" spread_frees_workers

finish
