#!/usr/bin/env bash
# An MPI job on two hosts with clashing PIDs gives one report that tells them apart.
source "$(dirname "$0")/../lib/tap.sh"
source "$ROOT/tests/lib/cluster.sh"
needs mpirun.openmpi mpicc.openmpi mpirun.mpich mpicc.mpich nsenter
in_cluster
host_start node1 1
host_start node2 2

openmpi=(mpirun.openmpi --mca plm_rsh_agent on_host --mca plm_rsh_no_tree_spawn 1 --bind-to none
    --mca oob_tcp_if_include 192.0.2.0/24 --mca btl "self,tcp" --host "node1,node2")
mpich=(mpirun.mpich -launcher ssh -launcher-exec "$(command -v on_host)" -genv UCX_TLS "self,tcp"
    -hosts "node1,node2")

# spans_both_hosts [DIRECTORY]
spans_both_hosts() {
    contains out '^rank=1 ranks=2 '
    is_one_job '[0,1]' "$@"
    json_is report.json '[.threads[] | select(.rank != null and .cpu_s + .wait_s > 0.3) | [.rank, .host]] | unique' \
        '[[0,"node1"],[1,"node2"]]'
}

tells_clashing_pids_apart() {
    "${mpich[@]}" shim "$(hybrid_build mpich)" 1 1 >out
    spans_both_hosts
    json_is report.json '[.hosts[].name]' '["node1","node2"]'
    json_is report.json '[.threads[].pid] | unique | length' 1
}
check 'MPICH: ranks with the same PID on two hosts stay apart in one report' tells_clashing_pids_apart

# runs COMMAND...
runs() {
    "$@" 1 1 >out
    spans_both_hosts
}
check 'Open MPI: one job when only the ranks are preloaded' \
    runs "${openmpi[@]}" -x SHIM "$ROOT/tests/lib/bin/shim" "$(hybrid_build openmpi)"
check 'Open MPI: one job when the launcher is preloaded' \
    runs shim "${openmpi[@]}" -x LD_PRELOAD "$(hybrid_build openmpi)"
check 'MPICH: one job when the launcher is preloaded' runs shim "${mpich[@]}" "$(hybrid_build mpich)"

copies_together() {
    mkdir disk together
    on_host node1 mount -t tmpfs tmpfs "$PWD/disk"
    on_host node2 mount -t tmpfs tmpfs "$PWD/disk"
    defer on_host node1 umount -l "$PWD/disk"
    defer on_host node2 umount -l "$PWD/disk"
    "${mpich[@]}" shim AFFSHIM_TRACE="$PWD/disk" "$(hybrid_build mpich)" 1 1 >out
    for host in node1 node2; do
        wait_for on_host "$host" '! pgrep -x afftrace'
        on_host "$host" cp -r "$PWD/disk/." "$PWD/together"
    done
    spans_both_hosts together
}
check "traces copied together from the hosts' own disks read as one job" copies_together

finish
