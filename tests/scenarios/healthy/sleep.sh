#!/usr/bin/env bash
# Nothing at all.
source "$(dirname "$0")/timed.sh"

timed sleep "${STEPS:-1}"
