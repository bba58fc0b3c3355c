#!/usr/bin/env bash
# Each scenario gives its finding first, suggests the fix by hand, and is healthy once fixed.
#
#   REPEATS=N  run every row N times
source "$(dirname "$0")/../lib/tap.sh"
source "$ROOT/tests/lib/judge.sh"
needs two_cpus env:torch env:tensorflow

TORCH=$ENVS/torch/bin/python
TENSORFLOW=$ENVS/tensorflow/bin/python

# suggests [SETTING...]: evaluating `suggest` in the broken environment leaves just these settings.
suggests() {
    local names='^(AFFSHIM|OMP|KMP|GOMP|MKL|OPENBLAS)_|^LD_PRELOAD'
    env "${BROKEN[@]}" afftrace suggest "$TRACE" >suggested
    is "$(env "${BROKEN[@]}" bash -c 'eval "$(<suggested)"; env' |
        { grep -E "$names" || true; } | sort | xargs)" "$*"
}

# broken [PREFIX... --] SETTING... COMMAND...
broken() {
    mapfile -t BROKEN < <(printf '%s\n' "$@" | grep -E '^[A-Z_]+=')
    record "$@"
}

fixed() {
    record "$@"
    is_healthy
}

loader() {
    local line
    broken "$1" SAMPLES=160 "$TORCH" "$SCENARIOS/loader.py"
    line=$(grep -n '^import torch\|weights @' "$SCENARIOS/loader.py" | cut -d : -f 1 | paste -sd '|')
    first_is problem stacked ".cause | (.library | test(\"^libomp\")) and .variable == \"${1%%=*}\"
        and (.python | test(\"^loader.py:($line)$\"))"
    only_problems stacked
    suggests
}

nested_pools() {
    broken "START=$1" TASKS=16 "$TENSORFLOW" "$SCENARIOS/nested_pools.py"
    first_is problem oversubscribed '.cause.library | test("^libopenblas")'
    suggests OPENBLAS_NUM_THREADS=1
    fixed "START=$1" OPENBLAS_NUM_THREADS=1 TASKS=64 "$TENSORFLOW" "$SCENARIOS/nested_pools.py"
}

two_runtimes() {
    broken STEPS=250 "$TENSORFLOW" "$SCENARIOS/two_runtimes.py"
    first_is problem competing-runtimes
    suggests OMP_WAIT_POLICY=passive OPENBLAS_THREAD_TIMEOUT=4
    fixed OMP_WAIT_POLICY=passive OPENBLAS_THREAD_TIMEOUT=4 STEPS=2000 "$TENSORFLOW" "$SCENARIOS/two_runtimes.py"
}

invert() {
    needs quota
    broken with_quota 1 -- STEPS=300 "$TENSORFLOW" "$SCENARIOS/invert.py"
    first_is problem throttled
    suggests OPENBLAS_NUM_THREADS=1
    fixed with_quota 1 -- OPENBLAS_NUM_THREADS=1 STEPS=700 "$TENSORFLOW" "$SCENARIOS/invert.py"
}

matmul() {
    broken OMP_NUM_THREADS=1 STEPS=70 "$TORCH" "$SCENARIOS/matmul.py"
    json_is report.json '.findings[0] | "\(.id) \(.cause.variable)"' 'capped OMP_NUM_THREADS'
    suggests
    fixed STEPS=70 "$TORCH" "$SCENARIOS/matmul.py"
}

mirrored() {
    broken INTRA_OP=1 STEPS=20 "$TENSORFLOW" "$SCENARIOS/mirrored.py"
    json_holds report.json '.findings | map(.id) - ["startup"] | .[0] | IN("capped", "serial")'
    fixed STEPS=14 "$TENSORFLOW" "$SCENARIOS/mirrored.py"
    lacks_findings capped serial
    says 'a device is not a core: that one device used (1\.[5-9]|2\.0) cores'
}

prange() {
    broken PARALLEL=0 STEPS=40 "$TENSORFLOW" "$SCENARIOS/prange.py"
    first_is note serial '.fix.text | test("parallel=True")'
    fixed STEPS=70 "$TENSORFLOW" "$SCENARIOS/prange.py"
}

gil() {
    broken STEPS=12000000 "$TORCH" "$SCENARIOS/gil.py"
    first_is problem gil
    suggests
}

# row NAME FUNCTION [ARGUMENT...]
row() {
    check "$1, run $run" "${@:2}"
}

for run in $(seq "${REPEATS:-1}"); do
    row "loader.py under OMP_PROC_BIND" loader OMP_PROC_BIND=true
    row "loader.py under KMP_AFFINITY" loader KMP_AFFINITY=granularity=fine,compact,1,0
    row "loader.py under GOMP_CPU_AFFINITY" loader "GOMP_CPU_AFFINITY=$CPUS"
    row "loader.py unbound" fixed SAMPLES=100 "$TORCH" "$SCENARIOS/loader.py"
    row "nested_pools.py, forked" nested_pools fork
    row "nested_pools.py, spawned" nested_pools spawn
    row two_runtimes.py two_runtimes
    row invert.py invert
    row matmul.py matmul
    row mirrored.py mirrored
    row prange.py prange
    row gil.py gil
done
finish
