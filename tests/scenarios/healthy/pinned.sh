#!/usr/bin/env bash
# A program that is pinned to one CPU on purpose.
source "$(dirname "$0")/timed.sh"

cpu=$(taskset -cp $$ | sed 's/.*: //; s/[,-].*//')
timed taskset -c "$cpu" awk -v steps="${STEPS:-20000000}" 'BEGIN { while (steps--) sum += steps % 7; print sum }'
