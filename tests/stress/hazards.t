#!/usr/bin/env bash
# Hooks that are called where little is safe.
source "$(dirname "$0")/stress.sh"

check_both "forks among new threads, masks, dlopen and dlclose" \
    stress stress_hazards everything "$(size 3000 100)"
check_both "hooks in signal handlers" stress stress_hazards signals "$(size 30000 1500)"
check_both "threads with the smallest stack" stress stress_hazards small-stacks "$(size 5000 100)"
finish
