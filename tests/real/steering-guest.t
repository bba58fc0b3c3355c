#!/usr/bin/env bash
# Steering on 16 CPUs, for a plain user under Yama at 1 and with perf events denied.
source "$(dirname "$0")/../lib/tap.sh"
in_guest 2x4x2
source "$ROOT/tests/lib/levers.sh"
needs debian_openblas

export WAIT_SECONDS=300
echo 1 >/proc/sys/kernel/yama/ptrace_scope

# steered [VARIABLE=VALUE...] WORD...
steered() {
    as_user "$PROGRAMS/forbid_perf" deny shim AFFSHIM_POLICY=auto \
        BLAS="$DEBIAN_OPENBLAS" OPENBLAS_CORETYPE=Nehalem "$@"
}

counts_follow_workers() {
    steered "$POOLS" forks=1 [ gemm=1 get touch=one count=8 touch=two count=4 touch=four count=8 touch=left count=16 ] \
        idle=one forks=1 [ gemm=left ] idle=two forks=2 [ gemm=four ] >out
    is "$(<out)" 16
}
check "counts fall and rise as workers come and go" counts_follow_workers

crowd_is_met() {
    needs env:tensorflow
    shim AFFSHIM_POLICY=auto BLAS="$OPENBLAS" OPENBLAS_CORETYPE=Nehalem "$POOLS" \
        forks=16 [ busy=go gemm=1 count=1 busy=stop ] idle=seen touch=go idle=stop &
    wait_for eval '(($(count_of process_start) >= 16))'
    touch seen
    await_change '.applied == 1 and (.reason | test("would have queued.*other processes had"))'
    touch stop
    wait "$!"
}
check "a call among busy workers starts on one thread" crowd_is_met

check "callers that queue on one pool get a thread each, and the last gets all" \
    steered "$POOLS" threads=7 [ gemm=seen ] count=1 touch=seen join count=16

# GNU OpenMP ends the threads that a smaller team leaves out.
threadprivate_is_kept() {
    needs env:torch
    moving 1 BLAS="$MKL" MKL_THREADING_LAYER=GNU MKL_DYNAMIC=false "$POOLS" size=400 "$@" >out
    contains out '^counts=[1-9]'
}
check "MKL's count does not cost a program its threadprivate data" threadprivate_is_kept kept=20
check "nor a library that is loaded after MKL has started" threadprivate_is_kept gemm=5 kept=20

late_library_is_the_reason() {
    needs env:torch
    shim AFFSHIM_POLICY=auto BLAS="$MKL" MKL_THREADING_LAYER=GNU MKL_DYNAMIC=false "$POOLS" size=400 \
        forks=2 [ gemm=lowered kept=restored ] >out &
    await_change '.applied > 1 and .applied < 16'
    touch lowered
    await_change '.reason | test("threadprivate")'
    touch restored
    wait "$!"
}
check "which is then the reason given for the whole count" late_library_is_the_reason

check "GNU OpenMP spins less beside another job's team" \
    steered "$POOLS" forks=1 [ loop=seen ] forks=1 [ loop=seen ] forks=1 [ loop=300 sleeps=yes touch=seen ]

finish
