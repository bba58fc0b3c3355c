#!/usr/bin/env bash
# What the report says of jobs on a GPU, which is a stand-in.
source "$(dirname "$0")/../lib/tap.sh"
source "$ROOT/tests/lib/judge.sh"
source "$ROOT/tests/lib/gpu.sh"
needs two_cpus python3

NO_PERF=("$PROGRAMS/forbid_perf" deny --)

declarations_match() {
    needs env:notebook
    cc -fsyntax-only -std=gnu11 -D_GNU_SOURCE -Werror -I "$ROOT" -I "$ROOT/include" \
        -isystem "$ENVS"/notebook/lib/python3*/site-packages/nvidia/nvml_dev/include \
        -x c "$ROOT/tests/real/gpus/nvml_matches.c.txt"
}
check "the declarations agree with NVIDIA's nvml.h" declarations_match

idle_time_is_charged() {
    gpus_add 1
    train_write
    record python3 "$PWD/train.py" 4
    json_holds report.json '.gpu | (.idle_s / .sampled_s - 0.6 | fabs) < 0.15
        and .places[0].at == "train.py:6" and .places[0].idle_s > 0.6 * .idle_s
        and (.places | map(.idle_s) | add) <= .idle_s + 0.01'
    says 'The GPU idled [0-9]+% of the.* idle [0-9]+% while train.py:6 ran while time'
    afftrace export --format perfetto -o job.pftrace "$TRACE"
    tr -d '\0' <job.pftrace | contains - 'GPU 0 load'
    needs chromium
    afftrace export -o report.html "$TRACE"
    PYTHONPATH=$ROOT/tests/real/export python3 -B "$ROOT/tests/real/gpus/page.py" report.html
}
check "idle time goes to the line that ran meanwhile, and each timeline has the GPU" idle_time_is_charged

workers_are_charged() {
    gpus_add 1
    cat >loader.py <<'END'
import ctypes, multiprocessing, time
def load(end):
    while time.monotonic() < end: sum(range(10000))
with multiprocessing.get_context("fork").Pool(1) as pool:
    ctypes.CDLL("libcuda.so.1").cuCtxSynchronize()
    pool.apply(load, [time.monotonic() + 1.5])
END
    record python3 "$PWD/loader.py"
    json_holds report.json '.gpu | .idle_s > 0.8 * .sampled_s and .places[0].at == "loader.py:3"'
}
check "while the GPU's process waits, its workers are charged" workers_are_charged

nvml_hangs() {
    gpus_add 1
    train_write
    STAND_IN_NVML=hang timeout 30 afftrace run -- python3 "$PWD/train.py" 4.5 2>&1 | cat >out
    report .
    json_holds report.json '.complete and .gpu == null and any(.notices[]; test("no answer came from NVML"))'
    afftrace where --json | json_holds - 'any(.places[]; .at == "train.py:6" and .cpu_s > 0)'
}
check "NVML that hangs holds up neither the job nor the monitor" nvml_hangs

# loop_write FIRST_LINE: loop.py, a plain loop with the driver loaded and a thread beside it.
loop_write() {
    printf '%s\n' 'import ctypes, threading, time' 'cuda = ctypes.CDLL("libcuda.so.1")' "$1" \
        'threading.Thread(target=time.sleep, args=[9], daemon=True).start()' \
        'end = time.monotonic() + 1.5' 'while time.monotonic() < end: sum(range(10000))' >loop.py
}

loading_is_not_use() {
    gpus_add 1
    loop_write pass
    record "${NO_PERF[@]}" python3 "$PWD/loop.py"
    lacks_findings spin-wait
    never_says GPU
    loop_write 'cuda.cuCtxSynchronize()'
    record "${NO_PERF[@]}" python3 "$PWD/loop.py"
    lacks_findings spin-wait
    says 'The GPU idled'
}
check "a plain loop does not wait for a GPU that is unused or idle" loading_is_not_use

capped_beside_the_driver() {
    needs env:torch
    record "${NO_PERF[@]}" OMP_NUM_THREADS=1 "$ENVS/torch/bin/python" -c "
import ctypes, time, torch
ctypes.CDLL('$PROGRAMS/libcuda.so')
a, end = torch.rand(500, 500), time.monotonic() + 4
while time.monotonic() < end: a @ a"
    has capped
    lacks_findings spin-wait
}
check "capped: a driver that is merely loaded does not hide it" capped_beside_the_driver

# nccl_polls [PREFIX... --]
nccl_polls() {
    gpus_add 1
    record "$@" python3 -c 'import ctypes, threading; ctypes.CDLL("libnccl.so").ncclCommInitRank(); threading.Event().wait(1.5)'
    has spin-wait '.cause.library == "libnccl.so" and (.cause.text | test("blocking sync does not reach"))'
    never_says "GPU's driver|SetFlags"
}
check "NCCL's thread is not blamed on the driver" nccl_polls
check "nor is it without perf events" nccl_polls "${NO_PERF[@]}"

busy_gpu_is_the_limit() {
    gpus_add 1
    record "$PROGRAMS/phases" 2 blocking-gpu
    lacks_findings latency-bound
    has not-cpu-bound '.cause.text | test("kept its GPU busy")'
    says 'waited on the GPU'
}
check "a job that sleeps on a busy GPU is not told to overlap its requests" busy_gpu_is_the_limit

# beside_a_stranger LINE CAUSE: the job repeats that line, while another program keeps its GPU busy.
beside_a_stranger() {
    gpus_add 1
    "$PROGRAMS/phases" 60 blocking-gpu &
    printf '%s\n' 'import ctypes, time' 'cuda = ctypes.CDLL("libcuda.so.1")' 'cuda.cuCtxSetFlags(4)' \
        'cuda.cuCtxSynchronize()' 'end = time.monotonic() + 2.5' "while time.monotonic() < end: $1" >job.py
    record python3 "$PWD/job.py"
    has not-cpu-bound ".cause.text | test(\"$2\")"
    never_says 'kept (its|the) GPU'
}
check "another program's work on the GPU is not taken for the job's" \
    beside_a_stranger 'time.sleep(0.5)' 'slept on timers'
check "a wait for such a GPU is said to be shared" \
    beside_a_stranger 'cuda.cuCtxSynchronize()' 'other programs use too'

short_wait_after_start() {
    gpus_add 1
    cat >job.py <<'END'
import ctypes, time
cuda = ctypes.CDLL("libcuda.so.1")
cuda.cuCtxSetFlags(4)
end = time.monotonic() + 2
while time.monotonic() < end: sum(range(10000))
while time.monotonic() < end + 2: cuda.cuCtxSynchronize()
END
    record python3 "$PWD/job.py"
    has not-cpu-bound '(.summary | test("for part of the run")) and (.cause.text | test("kept its GPU busy"))'
}
check "a wait for half of the run is named too" short_wait_after_start

record_launches() {
    mkdir -p site-packages/torch
    echo 'def step(cuda): sum(range(3000000)); cuda.cuCtxSynchronize()' >site-packages/torch/ops.py
    printf '%s\n' 'import ctypes, time, ops' 'cuda = ctypes.CDLL("libcuda.so.1")' 'cuda.cuCtxSetFlags(4)' \
        'end = time.monotonic() + 3' 'while time.monotonic() < end: ops.step(cuda)' >job.py
    record PYTHONPATH="$PWD/site-packages/torch" python3 "$PWD/job.py"
}

launch_bound() {
    gpus_add 1
    record_launches
    has serial '(.cause.text | test("GPU was only [0-9]+% busy")) and (.fix.text | test("CUDA graph"))'
}
check "a framework that issues work slower than the GPU runs it is not told to use more cores" launch_bound

launches_beside_a_stranger() {
    gpus_add 1
    "$PROGRAMS/phases" 60 blocking-gpu &
    record_launches
    has serial '.cause.text | test("perhaps with other programs")'
    never_says 'kept (its|the) GPU'
}
check "nor that it kept a shared GPU busy" launches_beside_a_stranger

# advice_works FOLDER SELECT: the wait is in a stand-in package, in an environment that is named
# after another. The printed call is then made.
advice_works() {
    gpus_add 2
    local folder=$PWD/envs/torch/site-packages/$1
    mkdir -p "$folder"
    echo 'def wait(cuda): cuda.cuCtxSynchronize()' >"$folder/sync.py"
    cat >job.py <<'END'
import ctypes, sys, time, sync
n, cuda = 1, ctypes.CDLL("libcuda.so.1")
cuda.cudaSetDevice(n)
exec(sys.argv[1])
end = time.monotonic() + 1
while time.monotonic() < end: sync.wait(cuda)
END
    export PYTHONPATH=$folder
    record AFFSHIM_PROFILE=1 python3 "$PWD/job.py" pass
    has spin-wait ".fix.text | contains(\"after $2 call\")"
    gpus_add 2
    record AFFSHIM_PROFILE=1 python3 "$PWD/job.py" \
        "$(jq -r '.findings[] | select(.id == "spin-wait").fix.text | capture("call (?<call>ctypes.*4\\))").call' report.json)"
    lacks_findings spin-wait latency-bound
}
check "the blocking wait, in PyTorch's form" advice_works torch/cuda 'torch.cuda.set_device(n)'
check "in Numba's" advice_works numba/cuda 'numba.cuda.select_device(n)'
check "in CuPy's" advice_works cupy/cuda 'cupy.cuda.Device(n).use()'

finish
