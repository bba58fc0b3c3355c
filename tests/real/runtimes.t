#!/usr/bin/env bash
# Where one setting overrides another, the report blames the winner, and its advice works.
source "$(dirname "$0")/../lib/tap.sh"
source "$ROOT/tests/lib/cluster.sh"
source "$ROOT/tests/lib/advice.sh"
needs two_cpus
in_cluster

openblas_default() {
    work dask
    export OPENBLAS_DEFAULT_NUM_THREADS=1 OMP_NUM_THREADS=2
    variable_raises '^OPENBLAS_DEFAULT_NUM_THREADS=1 gave OpenBLAS 1 thread, and won over OMP_NUM_THREADS=2' \
        "${work[@]}" openblas
}
check 'OPENBLAS_DEFAULT_NUM_THREADS beats OMP_NUM_THREADS' openblas_default

openblas_on_openmp() {
    needs env:openblas-omp python3
    export OPENBLAS_NUM_THREADS=2 OMP_NUM_THREADS=1
    variable_raises '^OMP_NUM_THREADS=1 gave .* ignores OPENBLAS_NUM_THREADS=2' \
        python3 "$POOLS/work.py" openblas_openmp
}
check "OpenBLAS's OpenMP build follows OpenMP's count" openblas_on_openmp

dask_nanny() {
    work dask
    export OMP_NUM_THREADS=2
    SECONDS_BUSY=2.5 variable_raises "^OPENBLAS_NUM_THREADS=1 \(set by Dask's nanny\).* won over OMP_NUM_THREADS=2" \
        "${work[@]}" dask
}
check "Dask's nanny beats an exported OMP_NUM_THREADS" dask_nanny

blocktime() {
    python3 -c 'import ctypes, sys; print(ctypes.CDLL(sys.argv[1]).kmp_get_blocktime())' \
        "$(compgen -G '/usr/lib*/llvm*/lib/libomp.so' | head -n 1)" 2>/dev/null
}

kmp_library() {
    export KMP_LIBRARY=turnaround
    [[ $(OMP_WAIT_POLICY=passive blocktime) -gt 0 ]]
    sketch host 'process env=KMP_LIBRARY=turnaround loads="libgomp.so.1 libomp.so"' 'run load=66 wait=34' \
        'thread by=libgomp.so.1' 'run load=66 wait=34 cpu=1 spin=80 in=libgomp.so.1' 'thread by=libomp.so' \
        'run load=34 wait=33 spin=80 in=libomp.so' 'run load=33 cpu=1 spin=80 in=libomp.so'
    export_fix competing-runtimes
    outputs 0 blocktime
}
check 'KMP_LIBRARY overrides OMP_WAIT_POLICY, so the fix unsets it' kmp_library

go_program() {
    needs go
    go build -o work "$POOLS/work.go"
    variable_lowers 'Go runs a thread for each CPU' ./work
}
check 'Go' go_program

java_program() {
    needs javac
    javac -d . "$POOLS/Work.java"
    record_two java Work
    blames oversubscribed 'the JVM runs a thread for each CPU'
    record_two java "$(advised oversubscribed '(-XX:[^ ,]*)')" Work
    is_cured oversubscribed 1
}
check 'the JVM' java_program

finish
