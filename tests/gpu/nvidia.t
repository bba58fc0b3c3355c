#!/usr/bin/env bash
# What the report says of jobs on a real NVIDIA GPU, which nothing else may use meanwhile.
source "$(dirname "$0")/../lib/tap.sh"
source "$ROOT/tests/lib/judge.sh"

have_gpu() {
    nvidia-smi -L
}
needs gpu two_cpus

JOBS=$SCENARIOS/gpu

needs_module() {
    python3 -c "import $1" 2>/dev/null || skip "needs $1"
}

# printed NAME: a figure in the job's output.
printed() {
    tee /dev/stderr <output | sed -n "s/.*$1=\([0-9.]*\).*/\1/p"
}

spins_in_driver() {
    first_is note spin-wait ".fix.text | contains(\"$1\")"
    json_holds report.json "$(printed cpus) > 0.9 and .gpu.devices[0].busy_s > 2.5"
}

sleeps_on_gpu() {
    first_is note not-cpu-bound '.cause.text | test("kept its GPU busy")'
    lacks_findings spin-wait latency-bound
    json_holds report.json "$(printed cpus) < 0.2"
    says 'waited on the GPU'
}

in_c() {
    needs nvcc
    nvcc -O2 -g -o waits "$JOBS/waits.cu"
    record ./waits
    spins_in_driver cudaDeviceScheduleBlockingSync
    record ./waits blocking
    sleeps_on_gpu
}
check "a wait that polls is named, and the printed flag ends it" in_c

# in_python MODULE SELECT [PREFIX... --]
in_python() {
    needs_module "$1"
    record "${@:3}" python3 "$JOBS/waits.py" "${1%.*}"
    spins_in_driver "after $2 call"
    record python3 "$JOBS/waits.py" "${1%.*}" \
        "$(jq -r '.findings[0].fix.text | capture("call (?<call>ctypes.*4\\))").call' report.json)"
    sleeps_on_gpu
}
check "the same in PyTorch, without perf events" \
    in_python torch 'torch.cuda.set_device(n)' "$PROGRAMS/forbid_perf" deny --
check "in CuPy" in_python cupy 'cupy.cuda.Device(n).use()'
check "in Numba" in_python numba.cuda 'numba.cuda.select_device(n)'

starved() {
    needs_module torch
    record python3 "$JOBS/training.py" 0
    first_is problem input-bound
    # The job times its own kernels, for 8 s.
    json_holds report.json ".gpu | .places[0].at == \"training.py:15\"
        and (.devices[0].busy_s / 8 - $(printed busy) | fabs) < 0.1"
}
check "a starved GPU is as busy as its own events say, and the loader's line is charged" starved

launch_bound() {
    needs_module torch
    record python3 "$JOBS/small_steps.py"
    has serial '(.cause.text | test("longer to issue than to run")) and (.fix.text | test("CUDA graph"))'
    never_says 'before waiting for any'
}
check "small kernels are not taken for tasks that are awaited one by one" launch_bound

finish
