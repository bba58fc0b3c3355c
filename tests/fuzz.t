#!/usr/bin/env bash
# Replays the fuzzers' seeds, and each input that once broke a parser.
source "$(dirname "$0")/lib/tap.sh"

replays() {
    local inputs=("$ROOT/tests/fuzz/inputs/$1"/*)
    is "$("$BUILD/tests/fuzz/$1_replay" "${inputs[@]}")" "${#inputs[@]}"
}

for source in "$ROOT"/tests/fuzz/*_fuzz.c; do
    target=$(basename "$source" _fuzz.c)
    check "the $target target holds on every kept input" replays "$target"
done
finish
