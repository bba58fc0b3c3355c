#!/usr/bin/env bash
# CPython's own tests of processes, threads and signals end alike with and without the shim.
source "$(dirname "$0")/../lib/tap.sh"

PYTHON=/usr/bin/python3.11

have_cpython_tests() {
    "$PYTHON" -c 'import test.test_os'
}
needs cpython_tests

# outcomes SUITE [PREFIX...]: one line for each test case, with how it ended.
outcomes() {
    local suite=$1
    shift
    rm -f results.xml
    "$@" "$PYTHON" -m test --timeout 1800 --junit-xml "$PWD/results.xml" "$suite" >&2 || true
    "$PYTHON" - <<'PYTHON' | sort
import xml.etree.ElementTree as tree
for case in tree.parse("results.xml").iter("testcase"):
    marks = [part.tag for part in case if part.tag in ("error", "failure", "skipped")]
    print(case.get("name"), *(marks or ["passed"]))
PYTHON
}

ends_alike() {
    outcomes "$1" env >bare
    outcomes "$1" shim >preloaded
    contains bare ' passed$'
    diff bare preloaded
    events --kind process_start | json_holds - 'length > 1'
    echo "$(wc -l <bare) cases, $(grep -c ' passed$' bare) passed"
}

for suite in os posix threading subprocess signal fork1 multiprocessing_{fork,forkserver,spawn}; do
    check "test_$suite" ends_alike "test_$suite"
done
finish
