#!/usr/bin/env bash
# Runtimes that are large to install: the report names each pool, and its advice sizes it.
source "$(dirname "$0")/../lib/tap.sh"
source "$ROOT/tests/lib/advice.sh"
needs two_cpus

# lowers RUNTIME TITLE
lowers() {
    work tables
    variable_lowers "$2 (starts a thread for each CPU|had [0-9]+ threads)" "${work[@]}" "$1"
}
check 'Arrow, too many' lowers arrow Arrow
check 'numexpr, too many' lowers numexpr numexpr

# raises RUNTIME TITLE VARIABLE
raises() {
    work tables
    export "$3=1"
    variable_raises "^$3=1 gave $2 1 thread" "${work[@]}" "$1"
}
check 'Arrow, too few' raises arrow Arrow OMP_NUM_THREADS
check 'numexpr, too few' raises numexpr numexpr NUMEXPR_MAX_THREADS

duckdb() {
    work tables
    record_two "${work[@]}" duckdb
    blames oversubscribed 'DuckDB (starts a thread for each CPU|had [0-9]+ threads)'
    record_two "${work[@]}" duckdb "$(advised oversubscribed '`(.*)`')"
    is_cured oversubscribed 1
}
check 'DuckDB' duckdb

old_onnx_runtime() {
    needs env:wheels
    work onnx-old
    "$ENVS/wheels/bin/python" - <<'PYTHON'
from onnx import TensorProto, helper, save
x, y = (helper.make_tensor_value_info(name, TensorProto.FLOAT, [400, 400]) for name in "xy")
graph = helper.make_graph([helper.make_node("MatMul", ["x", "x"], ["y"])], "square", [x], [y])
save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=9), "square.onnx")
PYTHON
    export ORT_INTRA_OP_NUM_THREADS=1
    record_two "${work[@]}" onnx
    blames oversubscribed 'ORT_INTRA_OP_NUM_THREADS=1 had no effect'
    record_two "${work[@]}" onnx "$(advised oversubscribed '^set (\S* to \d+)' | sed 's/ to / = /')"
    is_cured oversubscribed 1
}
check 'an ONNX Runtime that reads no variable' old_onnx_runtime

llama_cpp() {
    needs env:llama python3
    local bench=("$ENVS/llama/bin/llama-batched-bench" -m blank.gguf -npp 1 -ntg 300 -npl 1 -c 512) flags
    python3 "$POOLS/blank_model.py" blank.gguf
    record_two "${bench[@]}" --threads 2
    blames oversubscribed 'llama.cpp ran 2 threads'
    read -ra flags <<<"$(advised oversubscribed '(--threads \d+)')"
    record_two "${bench[@]}" "${flags[@]}"
    sed -i 's/n_threads = /threads=/' output
    is_cured oversubscribed 1
}
check 'llama.cpp' llama_cpp

data_table() {
    needs env:r
    variable_raises '^data.table takes half of the CPUs' "$ENVS/r/bin/Rscript" "$POOLS/work.R"
}
check 'data.table, by default' data_table

data_table_call() {
    needs env:r
    record_two "$ENVS/r/bin/Rscript" "$POOLS/work.R" 'setDTthreads(2)'
    blames oversubscribed 'data.table ran 2 threads'
    record_two "$ENVS/r/bin/Rscript" "$POOLS/work.R" "$(advised oversubscribed '^call (\S*\))')"
    is_cured oversubscribed 1
}
check 'data.table, set by a call' data_table_call

julia_threads() {
    needs env:julia
    local flags
    record_two "$ENVS/julia/bin/julia" --threads 2 "$POOLS/work.jl"
    blames oversubscribed 'Julia was asked for several threads'
    read -ra flags <<<"$(advised oversubscribed '(--threads \d+)')"
    record_two "$ENVS/julia/bin/julia" "${flags[@]}" "$POOLS/work.jl"
    is_cured oversubscribed 1
}
check 'Julia' julia_threads

finish
