#!/usr/bin/env bash
# xz compresses on a thread for each CPU.
source "$(dirname "$0")/timed.sh"

seq "${STEPS:-1200000}" >numbers
timed xz -T0 -4 --block-size=256KiB --stdout numbers
