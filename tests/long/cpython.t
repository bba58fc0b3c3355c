#!/usr/bin/env bash
# CPython's own tests of processes, threads and signals end alike with and without the shim.
source "$(dirname "$0")/../lib/tap.sh"

PYTHON=/usr/bin/python3.11

have_cpython_tests() {
    "$PYTHON" -c 'import test.test_os'
}
needs cpython_tests

# outcomes PREFIX ARGUMENT...: one line for each test case, with how it ended.
outcomes() {
    rm -f results.xml
    "$1" "$PYTHON" -m test --timeout 1800 --junit-xml "$PWD/results.xml" "${@:2}" >&2 || true
    "$PYTHON" - <<'PYTHON' | sort
import xml.etree.ElementTree as tree
for case in tree.parse("results.xml").iter("testcase"):
    marks = [part.tag for part in case if part.tag in ("error", "failure", "skipped")]
    print(case.get("name"), *(marks or ["passed"]))
PYTHON
}

# Some cases assert a time, and fail now and then on a busy machine. Those that differ run again.
ends_alike() {
    outcomes env "$1" >bare
    outcomes shim "$1" >preloaded
    contains bare ' passed$'
    events --kind process_start | json_holds - 'length > 1'
    echo "$(wc -l <bare) cases, $(grep -c ' passed$' bare) passed without the shim"
    for _ in 1 2; do
        sort bare preloaded | uniq -u | cut -d ' ' -f 1 | sort -u | tee differing
        [[ -s differing ]] || break
        outcomes env --matchfile "$PWD/differing" "$1" >bare
        outcomes shim --matchfile "$PWD/differing" "$1" >preloaded
        contains bare .
    done
    diff bare preloaded
}

for suite in os posix threading subprocess signal fork1 multiprocessing_{fork,forkserver,spawn}; do
    check "test_$suite" ends_alike "test_$suite"
done
finish
