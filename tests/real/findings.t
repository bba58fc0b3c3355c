#!/usr/bin/env bash
# Causes that only real frameworks and launchers show.
source "$(dirname "$0")/../lib/tap.sh"
source "$ROOT/tests/lib/judge.sh"
needs two_cpus env:torch env:tensorflow env:wheels

MPIRUN=(mpirun.openmpi --allow-run-as-root)

# script ENVIRONMENT [SETTING...]: records the Python on standard input, whose step() is then called
# for a while. Program counters are sampled even where perf events are denied.
script() {
    { cat && printf '%s\n' 'import time' 'end = time.monotonic() + 2.4' \
        'while time.monotonic() < end: step()'; } >job.py
    record AFFSHIM_PROFILE=1 "${@:2}" "$ENVS/$1/bin/python" job.py
}

mkl_variable_wins() {
    script torch MKL_NUM_THREADS=1 OMP_NUM_THREADS=2 <<'END'
import torch
matrix = torch.ones(1024, 1024)
step = lambda: matrix @ matrix
END
    first_is problem capped '.cause.variable == "MKL_NUM_THREADS" and .fix.env == {MKL_NUM_THREADS: null}'
    says 'won over OMP_NUM_THREADS=2'
}

call_wins() {
    script wheels OMP_NUM_THREADS=2 <<'END'
import torch
torch.set_num_threads(1)
matrix = torch.ones(1024, 1024)
step = lambda: matrix @ matrix
END
    first_is problem capped '.cause.python == "job.py:2" and .cause.variable == null'
    says 'torch.set_num_threads\(1\) at job.py:2 .* won over OMP_NUM_THREADS=2'
}

small_operations() {
    script torch <<'END'
import torch
torch.ones(512, 512).relu().sum()
small = torch.ones(4)
step = lambda: small + small
END
    first_is note serial
    says 'has a pool, but hardly uses it.*too small'
}

small_operations_on_one_thread() {
    script wheels OMP_NUM_THREADS=1 <<'END'
import torch
small = torch.ones(8, 8)
step = lambda: torch.nn.functional.layer_norm(small @ small, (8,)).softmax(0).sum()
END
    is_healthy capped
    has serial
}

set_too_late() {
    script tensorflow OPENBLAS_NUM_THREADS=1 <<'END'
import os, numpy
os.environ["OPENBLAS_NUM_THREADS"] = "2"
matrix = numpy.ones((500, 500))
step = lambda: matrix @ matrix
END
    first_is problem capped '.cause.python == "job.py:2" and .fix.env == {OPENBLAS_NUM_THREADS: "2"}'
    says 'came too late'
}

set_by_the_script() {
    script tensorflow <<'END'
import os
os.environ["OMP_NUM_THREADS"] = "1"
import numpy
matrix = numpy.ones((500, 500))
step = lambda: matrix @ matrix
END
    first_is problem capped '.cause.set_by == "job.py" and .fix.env.AFFSHIM_THREADS == "2"
        and (.fix.text | test("unset") | not)'
}

sized_from_a_pin() {
    script tensorflow OMP_PROC_BIND=true <<'END'
import ctypes
ctypes.CDLL("libgomp.so.1")
import numpy
matrix = numpy.ones((500, 500))
step = lambda: matrix @ matrix
END
    first_is problem capped '.cause.variable == "OMP_PROC_BIND" and .fix.env == {OMP_PROC_BIND: null}'
    says 'OpenBLAS sized its pool from a mask of 1 CPU'
}

harmless_pin() {
    record KMP_AFFINITY=granularity=fine,compact,1,0 STEPS=70 "$ENVS/torch/bin/python" "$SCENARIOS/matmul.py"
    is_healthy stacked
    says 'A pin did no harm.*KMP_AFFINITY'
}

wheel_loader() {
    record OMP_PROC_BIND=true SAMPLES=180 "$ENVS/wheels/bin/python" "$SCENARIOS/loader.py"
    first_is problem stacked ".cause | (.library | test(\"^libgomp\"))
        and .python == \"loader.py:$(grep -n '^import torch' "$SCENARIOS/loader.py" | cut -d : -f 1)\""
}

one_worker() {
    record WORKERS=1 SAMPLES=360 "$ENVS/torch/bin/python" "$SCENARIOS/loader.py"
    only_problems input-bound
    has input-bound '.fix.text | test("num_workers=2")'
}

has_loader_workers() {
    local child
    for child in $(pgrep -P "$1"); do pgrep -x -P "$child" pt_data_worker && return; done
    pgrep -x -P "$1" pt_data_worker
}

attached_loader() {
    OMP_PROC_BIND=true SAMPLES=100000 "$ENVS/torch/bin/python" "$SCENARIOS/loader.py" &
    wait_for has_loader_workers $!
    afftrace attach $! --for 1.5s --json >report.json
    only_problems stacked
    has stacked '(.cause.library | test("^libomp")) and .fix.env == {OMP_PROC_BIND: null}'
}

bound_rank() {
    needs mpirun.openmpi
    record OMP_NUM_THREADS=2 "${MPIRUN[@]}" -np 1 "$PROGRAMS/teams" alone 1 libgomp.so.1
    first_is problem launcher-bound '.fix.text | test("--bind-to none")'
    record "${MPIRUN[@]}" -np 1 "$PROGRAMS/teams" alone 1 libgomp.so.1
    has launcher-bound '.summary | test("saw only 1 CPU")'
}

torchrun_default() {
    printf '%s\n' 'import os, runpy' 'if os.environ["RANK"] == "0":' \
        "    runpy.run_path('$SCENARIOS/matmul.py')" >job.py
    record AFFSHIM_PROFILE=1 STEPS=50 "$ENVS/torch/bin/torchrun" --standalone --nproc-per-node 2 job.py
    has capped '.cause.set_by == "torchrun" and .fix.env == {OMP_NUM_THREADS: "2"}'
}

polling_rank() {
    needs mpicc.openmpi
    mpicc.openmpi -O2 -o ranks "$SCENARIOS/healthy/mpi_ranks.c"
    record AFFSHIM_PROFILE=1 AFFSHIM_STACKS=off "${MPIRUN[@]}" -np 2 ./ranks 400 uneven
    has spin-wait '.ranks == [1] and (.summary | test("^1 of 2 ranks"))'
    says 'MPI polls'
    record "${MPIRUN[@]}" -np 2 ./ranks 800 uneven
    first_is problem imbalance '.ranks == [0]'
}

check "capped: MKL_NUM_THREADS wins over OMP_NUM_THREADS" mkl_variable_wins
check "capped: a call wins over the variables" call_wins
check "serial: PyTorch's operations are too small for its pool" small_operations
check "serial: a count of one is not to blame for small operations" small_operations_on_one_thread
check "capped: a variable that was set too late" set_too_late
check "capped: a variable that the script sets" set_by_the_script
check "capped: a pool sized from a pinned thread's mask" sized_from_a_pin
check "a pinned main thread is harmless while nothing queues behind it" harmless_pin
check "stacked: the line of the pin, on PyPI's PyTorch" wheel_loader
check "stacked: attach blames from the variables and libraries" attached_loader
check "input-bound: a DataLoader with one worker" one_worker
check "launcher-bound: one threaded rank under mpirun" bound_rank
check "capped: torchrun's default is to be raised, not unset" torchrun_default
check "spin-wait: a rank that polls for another, which stacks show to be an imbalance" polling_rank
finish
