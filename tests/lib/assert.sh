# shellcheck shell=bash
# Assertions. Each says what it saw when it fails. A FILE may be `-`, for standard input.

# fail MESSAGE...
fail() {
    printf '%s\n' "$@" >&2
    return 1
}

# is GOT WANT
is() {
    [[ $1 == "$2" ]] || fail "got:  $1" "want: $2"
}

# outputs WANT COMMAND...: it succeeds, and prints these words.
outputs() {
    local got
    got=$("${@:2}") && is "$(xargs <<<"$got")" "$1"
}

# contains FILE REGEX, lacks FILE REGEX: extended regular expressions, line by line.
contains() {
    local text
    text=$(cat -- "$1") || return
    grep -aqE -- "$2" <<<"$text" || fail "no line matches '$2' in:" "$text"
}

lacks() {
    local text
    text=$(cat -- "$1") || return
    [[ $(grep -acE -- "$2" <<<"$text") == 0 ]] || fail "a line matches '$2' in:" "$text"
}

# exits STATUS COMMAND...
exits() {
    local want=$1 status=0
    shift
    "$@" || status=$?
    [[ $status == "$want" ]] || fail "status $status, want $want: $*"
}

# must_fail COMMAND...: a crash or a missing program is not the failure that was meant.
must_fail() {
    local status=0
    "$@" || status=$?
    ((status > 0 && status < 124)) || fail "status $status, want a clean failure: $*"
}

# json_is FILE FILTER WANT [JQ_OPTION...]: WANT is compact JSON, or a string without its quotes.
json_is() {
    local text got
    text=$(cat -- "$1") || return
    got=$(jq -cr "${@:4}" "$2" <<<"$text") && [[ -n $text && $got == "$3" ]] && return
    fail "in:   $(jq -c . <<<"$text" 2>&1 | head -c 8000 | fold -w 300)" "of:   $2" "got:  $got" "want: $3"
}

# json_holds FILE FILTER [JQ_OPTION...]: the filter gives `true`, once.
json_holds() {
    json_is "$1" "$2" true "${@:3}"
}

# wait_for COMMAND...: repeats it until it succeeds, for WAIT_SECONDS at most.
wait_for() {
    local tries=$((${WAIT_SECONDS:-60} * 20))
    until "$@" >/dev/null 2>&1; do
        ((--tries > 0)) || { "$@" || fail "gave up waiting for: $*"; return; }
        sleep 0.05
    done
}

# is_gone PID: the process has ended, whether or not anything has reaped it.
is_gone() {
    ! grep -qs '^State:.[^ZX]' "/proc/$1/status"
}
