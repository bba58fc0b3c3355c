# shellcheck shell=bash
# The harness that every *.t file sources. docs/testing.md shows its use.
#
# A check is a function. It runs in a subshell and an empty directory of its own, and fails at the
# first command that fails. Its output is shown only then.
#
#   TEST_ONLY=TEXT   run only the checks whose name holds TEXT
#   TEST_VERBOSE=1   show the output and time of the checks that pass too
#   TEST_KEEP=1      keep the scratch directory
#   TEST_NO_SKIP=1   make a skip a failure, except those of steal.sh

ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
TEST_FILE=$(realpath "$0")

source "$ROOT/tests/lib/environment.sh"
source "$ROOT/tests/lib/assert.sh"
source "$ROOT/tests/lib/job.sh"
source "$ROOT/tests/lib/needs.sh"

tap_count=0
tap_failures=0
readonly TAP_SKIPPED=77

# check NAME FUNCTION [ARGUMENT...]
check() {
    local name=$1 log status started=$SECONDS
    shift
    [[ $name == *"${TEST_ONLY:-}"* ]] || return 0
    log=$SCRATCH/$((++tap_count)).log
    (tap_run "$@") >"$log" 2>&1 </dev/null
    status=$?
    if [[ $status == 0 ]]; then
        echo "ok $tap_count - $name"
        [[ -z ${TEST_VERBOSE:-} ]] || { tap_comment <"$log" && echo "#   $((SECONDS - started)) s"; }
    elif [[ $status == "$TAP_SKIPPED" && -f $SCRATCH/$tap_count.skip ]]; then
        echo "ok $tap_count - $name # SKIP $(<"$SCRATCH/$tap_count.skip")"
        [[ -z ${TEST_NO_SKIP:-} ]] || echo "# not judged: $name: $(<"$SCRATCH/$tap_count.skip")"
    else
        echo "not ok $tap_count - $name"
        tail -n 80 "$log" | tap_comment
        tap_failures=$((tap_failures + 1))
    fi
}

# finish: the last line of every test file.
finish() {
    echo "1..$tap_count"
    exit $((tap_failures != 0))
}

# skip REASON: leaves the check, or outside one the whole file.
skip() {
    if [[ -n ${TEST_NO_SKIP:-} ]]; then
        echo "# a skip is a failure here: $*"
        exit 1
    elif [[ -n ${tap_in_check:-} ]]; then
        echo "$*" >"$SCRATCH/$tap_count.skip"
        exit "$TAP_SKIPPED"
    fi
    echo "1..0 # SKIP $*"
    exit 0
}

# defer COMMAND...: runs it when the check ends, or outside one when the file does; last first.
defer() {
    tap_deferred="$(printf '%q ' "$@"); $tap_deferred"
}

# in_guest SHAPE [KERNEL_ARG...]: runs this whole file in one boot of scripts/manycore.
in_guest() {
    [[ -z ${MANYCORE_SHAPE:-} ]] || return 0
    needs guest
    manycore "$@" -- "$TEST_FILE"
    exit
}

tap_run() {
    tap_in_check=1
    tap_deferred=
    trap tap_clean_up EXIT
    trap 'echo "failed at ${BASH_SOURCE[0]#"$ROOT"/}:$LINENO with status $?: $BASH_COMMAND" >&2' ERR
    set -eE -o pipefail
    shopt -s inherit_errexit 2>/dev/null || true
    mkdir "$SCRATCH/$tap_count"
    cd "$SCRATCH/$tap_count"
    "$@"
}

tap_comment() {
    cut -c 1-400 | cat -v | sed 's/^/#   /'
}

# Runs what was deferred, and ends what is still running in the background.
tap_clean_up() {
    local job
    set +e
    trap - ERR
    eval "$tap_deferred"
    for job in $(jobs -p); do tap_kill_tree "$job"; done 2>/dev/null
}

tap_kill_tree() {
    local children child
    children=$(cat /proc/"$1"/task/*/children || pgrep -P "$1")
    kill -KILL "$1"
    for child in $children; do tap_kill_tree "$child"; done
}

tap_leave() {
    local group
    tap_clean_up
    if [[ -f $SCRATCH/cgroups ]]; then
        while read -r group; do wait_for rmdir "$group"; done < <(tac "$SCRATCH/cgroups")
    fi
    if [[ -n ${TEST_KEEP:-} ]]; then
        echo "# kept $SCRATCH"
    else
        # A monitor may still be writing its last samples.
        chmod -R u+rwx "$SCRATCH" 2>/dev/null
        wait_for rm -rf "$SCRATCH"
    fi
}

SCRATCH=$(mktemp -d "${TMPDIR:-/tmp}/test-$(basename "$0" .t).XXXXXX") || exit
export SCRATCH
tap_deferred=
trap tap_leave EXIT
trap 'exit 143' TERM INT
cd "$SCRATCH" || exit
