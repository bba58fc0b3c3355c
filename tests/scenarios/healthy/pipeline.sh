#!/usr/bin/env bash
# A pipeline, whose stages wait for each other.
source "$(dirname "$0")/timed.sh"

stages() {
    seq "${STEPS:-6000000}" | gzip | gunzip | sha256sum
}
timed stages
