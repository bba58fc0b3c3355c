#!/usr/bin/env bash
# The quick suite's random kills, two hundred times.
KILLS=200 TEST_ONLY='SIGKILL at random' exec "$(dirname "$0")/../faults.t"
