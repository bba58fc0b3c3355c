#!/usr/bin/env bash
# The budget reaches real runtimes: each does its work on one thread, and on two without a policy.
source "$(dirname "$0")/../lib/tap.sh"
source "$ROOT/tests/lib/openmp.sh"
needs two_cpus env:torch env:tensorflow env:wheels

ONE=(AFFSHIM_POLICY=auto AFFSHIM_BUDGET=1)

# works THREADS ENVIRONMENT "RUNTIME..." [VARIABLE=VALUE...]
works() {
    local names
    read -ra names <<<"$3"
    outputs "${names[*]/%/=$1}" \
        shim "${@:4}" "$ENVS/$2/bin/python" "$ROOT/tests/programs/counts/work.py" "$1" "${names[@]}"
}

# keeps_budget ENVIRONMENT "RUNTIME..." [VARIABLE=VALUE...]
keeps_budget() {
    works 2 "$@"
    works 1 "$@" "${ONE[@]}"
}

openmp() {
    needs gcc "$1"
    link_plugin "$2" plugin.so
    keeps_budget wheels plugin PLUGIN="$PWD/plugin.so"
    works 3 wheels plugin PLUGIN="$PWD/plugin.so" OMP_NUM_THREADS=1 AFFSHIM_THREADS=3
}
check "GNU OpenMP" openmp env:tensorflow "$ENVS/tensorflow/lib/libgomp.so.1"
check "LLVM OpenMP" openmp env:torch "$ENVS/torch/lib/libomp.so"
check "Intel OpenMP" openmp env:intel-openmp "$ENVS/intel-openmp/lib/libiomp5.so"
check "MKL and PyTorch from conda-forge" keeps_budget torch "mkl torch"
check "OpenBLAS, Numba and TensorFlow from conda-forge" \
    keeps_budget tensorflow "numpy numba tensorflow" NUMBA_THREADING_LAYER=omp
check "PyPI's wheels, and Numba's own pool" keeps_budget wheels \
    "numpy scipy torch jax onnxruntime opencv rayon polars numba" NUMBA_THREADING_LAYER=workqueue
check "Numba on oneTBB" keeps_budget wheels numba NUMBA_THREADING_LAYER=tbb LD_LIBRARY_PATH="$ENVS/wheels/lib"

tbb() {
    needs g++ lib:libtbb.so
    g++ -O1 -shared -fPIC -o plugin.so "$ROOT/tests/programs/counts/tbb.cpp" -ltbb
    keeps_budget wheels plugin PLUGIN="$PWD/plugin.so"
}
check "oneTBB" tbb

blis() {
    needs lib:libblis.so.4
    works 1 wheels blis "${ONE[@]}"
    works 2 wheels blis AFFSHIM_THREADS=auto
    works 1 wheels blis BLIS_NUM_THREADS=2 BLIS_IC_NT=2 AFFSHIM_THREADS=1
}
check "BLIS" blis

check "forked workers share the pools that they inherit" works 1 wheels "numpy@fork scipy@fork" AFFSHIM_THREADS=auto
check "and PyTorch's" works 1 torch "torch@fork" AFFSHIM_THREADS=auto
check "a setting overrides the runtimes' variables" works 2 wheels "numpy torch numba" AFFSHIM_THREADS=auto \
    {OMP,MKL,OPENBLAS,NUMBA}_NUM_THREADS=1

torch_setter() {
    outputs "1 1" shim AFFSHIM_THREADS=1 "$ENVS/$1/bin/python" -c 'import os, torch
torch.set_num_threads(2)
print(torch.get_num_threads(), os.cpu_count())'
    events | json_is - '[.[] | select(.kind == "set_threads" and .requested == 2 and .applied == 1 and
        .library == "libtorch_cpu.so" and .via != "default") | .via] | unique' \
        '["MKL_Set_Num_Threads_Local","omp_set_num_threads"]'
}
check "torch.set_num_threads is capped, from conda-forge" torch_setter torch
check "torch.set_num_threads is capped, from PyPI" torch_setter wheels

choices_stand() {
    outputs "1 2 False 2" shim "${ONE[@]}" NUMBA_THREADING_LAYER="$1" LD_LIBRARY_PATH="$ENVS/wheels/lib" \
        "$ENVS/wheels/bin/python" -c 'import numba, os
print(numba.get_num_threads(), len(os.sched_getaffinity(0)), "OMP_NUM_THREADS" in os.environ)
numba.set_num_threads(2)
print(numba.get_num_threads())'
}
for layer in omp tbb; do
    check "under auto, a script can still ask Numba on $layer for every CPU" choices_stand $layer
done

threadpoolctl_is_the_same() {
    local script='import numpy, scipy.linalg, sklearn.cluster, threadpoolctl as t
def show(): print(sorted(sorted(pool.items()) for pool in t.threadpool_info()))
show()
with t.threadpool_limits(1): show()
with t.threadpool_limits({"blas": 3, "openmp": 5}): show()
show()'
    "$ENVS/wheels/bin/python" -c "$script" >bare
    contains bare "openblas.*'num_threads', 1"
    contains bare "'num_threads', 5"
    shim "$ENVS/wheels/bin/python" -c "$script" | diff bare -
    events | jq -c '.[] | select(.kind == "runtime_load")' >loads
    contains loads 'OpenBLAS.*libscipy_openblas64_'
    contains loads 'GNU OpenMP.*libgomp-'
}
check "threadpoolctl sees the same on PyPI's wheels, whose renamed runtimes are recorded" threadpoolctl_is_the_same

finish
