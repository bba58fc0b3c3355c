#!/usr/bin/env bash
# The Python line on every supported CPython, and under PyTorch.
source "$(dirname "$0")/../lib/tap.sh"
source "$ROOT/tests/lib/python_line.sh"

on_version() {
    needs "env:python$1"
    names_the_lines "$ENVS/python$1/bin/python" "$2"
}
for version in 3.{9..14}; do
    check "CPython $version" on_version "$version" train.py
    check "CPython $version, with a name that is not ASCII" on_version "$version" 训练.py
done

names_the_pin() {
    needs "env:$1" two_cpus
    local script=$ROOT/tests/scenarios/loader.py line
    shim OMP_PROC_BIND=true "$ENVS/$1/bin/python" "$script"
    line=$(afftrace report --json | jq -r '.findings[] | select(.id == "stacked").cause.python')
    contains <(echo "$line") '^loader.py:[0-9]+$'
    sed -n "${line#*:}p" "$script" | tee /dev/stderr | contains - 'torch|loader'
}
check "the report names loader.py's line, on conda-forge's PyTorch" names_the_pin torch
check "the report names loader.py's line, on PyPI's PyTorch" names_the_pin wheels

finish
