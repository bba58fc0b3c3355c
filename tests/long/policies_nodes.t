#!/usr/bin/env bash
# Each policy's real masks on eight nodes of two cores.
source "$(dirname "$0")/../lib/tap.sh"
in_guest 8x2x1
source "$ROOT/tests/lib/affinity.sh"

# workers_end_up POLICY WORKERS WANT
workers_end_up() {
    start_under "$1" "$PROGRAMS/masks" "forks=$2" [ set=0 name=busy busy=stop ]
    await_masks busy "$3"
}
check "spread: a node each" workers_end_up spread 8 "cores=8 nodes=1,1,1,1,1,1,1,1"
check "auto: a core each" workers_end_up auto 4 "cores=4 nodes=*"
check "compact: as few nodes as will do" workers_end_up compact 5 "cores=5 nodes=2,2,1"
check "numa: a node each" workers_end_up numa 8 "0-1 2-3 4-5 6-7 8-9 10-11 12-13 14-15"
check "unpin: all nodes" workers_end_up unpin 2 "0-15 0-15"

finish
