#!/usr/bin/env bash
# The harness itself: a test that should fail must not pass.
source "$(dirname "$0")/lib/tap.sh"

# run_check BODY: runs a test file with that one check, and leaves its TAP in `out`.
run_check() {
    printf 'source %q\nbody() { %s; }\ncheck body body\nfinish\n' "$ROOT/tests/lib/tap.sh" "$1" >inner.t
    TEST_ONLY='' TEST_KEEP='' TEST_NO_SKIP=${no_skip:-} bash inner.t >out
}

is_rejected() {
    must_fail run_check "$1"
    contains out '^not ok 1'
}
check 'a failure before the last line fails' is_rejected 'false; true'
check 'a failure inside a pipe fails' is_rejected 'false | cat'
check 'must_fail rejects a crash' is_rejected "must_fail sh -c 'kill -SEGV \$\$'"
check 'json_holds rejects empty input' is_rejected "json_holds /dev/null true"
check 'lacks rejects a missing file' is_rejected 'lacks missing text'

skips_unless_forbidden() {
    run_check 'needs no-such-program; false'
    contains out '^ok 1 - body # SKIP needs no-such-program'
    no_skip=1 is_rejected 'needs no-such-program'
}
check 'a missing prerequisite skips, or fails under TEST_NO_SKIP' skips_unless_forbidden

skips_only_what_was_stolen_from() {
    local steal="source $ROOT/tests/lib/steal.sh"
    no_skip=1 run_check "$steal; skip_if_stolen '7 100' '87 300'; false"
    contains out '^ok 1 - body # SKIP the hypervisor took 40%'
    contains out '^# not judged: body'
    is_rejected "$steal; skip_if_stolen '7 100' '57 300'; false"
    is_rejected "$steal; skip_if_stolen '7 100' '12 110'; false"
    is_rejected "$steal; seq 5 >\$SCRATCH/stolen; skip_if_stolen '7 100' '87 300'; false"
}
check 'a run that the hypervisor starved is not judged, five times a file at most' skips_only_what_was_stolen_from

cleans_up() {
    run_check "sleep 600 & echo \$! >'$PWD/pid'; defer touch '$PWD/deferred'"
    test -f deferred
    wait_for is_gone "$(<pid)"
}
check 'deferred commands run and background jobs end' cleans_up

finish
