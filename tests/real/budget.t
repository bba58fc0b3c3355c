#!/usr/bin/env bash
# The budget on 2 sockets of 4 cores, each with 2 CPUs.
source "$(dirname "$0")/../lib/tap.sh"
in_guest 2x4x2

AUTO=(shim AFFSHIM_POLICY=auto OMP_WAIT_POLICY=passive)
SHARE=(shim AFFSHIM_THREADS=auto OMP_WAIT_POLICY=passive)

check "the policy starts a job as it would start bare" outputs 16 "${AUTO[@]}" "$PROGRAMS/team" show
check "it counts cores, not CPUs" outputs 8 "${SHARE[@]}" "$PROGRAMS/team" show
check "it follows a launcher's mask" outputs 4 "${SHARE[@]}" numactl --cpunodebind=1 "$PROGRAMS/team" show
check "it follows a cgroup v2 quota" outputs 4 with_quota 3.5 "${AUTO[@]}" "$PROGRAMS/team" show
check "workers share it" outputs "4 4" "${SHARE[@]}" "$PROGRAMS/team" fork 2 show

RANK=(TORCHELASTIC_RUN_ID=test RANK=0 LOCAL_RANK=0 WORLD_SIZE=4 LOCAL_WORLD_SIZE=4)
check "unbound ranks share the host" outputs 2 "${AUTO[@]}" "${RANK[@]}" "$PROGRAMS/team" show
check "ranks bound to a socket share that" \
    outputs 2 numactl --cpunodebind=1 "${AUTO[@]}" "${RANK[@]}" "$PROGRAMS/team" show

finish
