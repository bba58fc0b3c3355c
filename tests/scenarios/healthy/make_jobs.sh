#!/usr/bin/env bash
# make compiles many small files, on a job for each CPU.
source "$(dirname "$0")/timed.sh"

for file in $(seq "${STEPS:-16}"); do
    seq 100 | sed 's/.*/int f&(int n) { int s = &; while (n--) s = s * 31 + n; return s; }/' >"$file.c"
    objects+=("$file.o")
done
timed make -sB -j "$(nproc)" CFLAGS=-O2 "${objects[@]}"
