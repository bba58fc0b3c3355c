#!/usr/bin/env bash
# Real Open MPI and MPICH on one host: all ranks form one job, and the fix is in their own flags.
source "$(dirname "$0")/../lib/tap.sh"
source "$ROOT/tests/lib/cluster.sh"
needs two_cpus mpirun.openmpi mpicc.openmpi mpirun.mpich mpicc.mpich
in_cluster

preloads_the_launcher() {
    shim "mpirun.$1" -np 2 "$(hybrid_build "$1")" 0.3 1 >out
    contains out '^rank=1 ranks=2 team=1$'
    is_one_job '[0,1]'
}

preloads_the_ranks() {
    local launch
    for launch in 1 2; do
        "mpirun.$1" -np 2 shim "$(hybrid_build "$1")" 0.3 1
        is "$(job_count)" "$launch"
    done
    afftrace report --json >report.json
    json_is report.json '[.threads[].rank] | unique' '[0,1]'
}

reports_once() {
    "mpirun.$1" -np 2 afftrace run -- "$(hybrid_build "$1")" 1 1 2>report
    is "$(grep -c ' ran .* used ' report)" 1
    is_one_job '[0,1]'
}

for mpi in openmpi mpich; do
    check "$mpi: one job when the launcher is preloaded" preloads_the_launcher $mpi
    check "$mpi: one job for each launch when only the ranks are" preloads_the_ranks $mpi
    check "$mpi: 'afftrace run' in every rank reports once" reports_once $mpi
done

# finds_the_binding FLAG_REGEX COMMAND...
finds_the_binding() {
    "${@:2}" 2 2
    is_one_job '[0]'
    is_launcher_bound "$1"
}
check "Open MPI's default binding is launcher-bound, with its flag" finds_the_binding '--bind-to none' \
    shim mpirun.openmpi -np 1 "$(hybrid_build openmpi)"
check 'and so it is when only the rank is preloaded' finds_the_binding '--bind-to none' \
    mpirun.openmpi -np 1 shim "$(hybrid_build openmpi)"
check "MPICH's binding is launcher-bound, with its flag" finds_the_binding '-bind-to (none|core:2)' \
    shim mpirun.mpich -bind-to core -np 1 "$(hybrid_build mpich)"

is_cured() {
    "$@" "$(hybrid_build openmpi)" 1.5 2
    is_one_job '[0]'
    json_is report.json 'any(.findings[]; .id == "launcher-bound")' false
    json_is report.json '[.threads[] | select(.rank == 0 and .cpu_s + .wait_s > 0.75) | .mask | test("[-,]")]' '[true,true]'
}
check 'the flag cures it' is_cured shim mpirun.openmpi -np 1 --bind-to none
check 'AFFSHIM_CPUS=all cures it' is_cured shim AFFSHIM_CPUS=all mpirun.openmpi -np 1

share_the_host() {
    mpirun.openmpi -np 2 --bind-to none shim AFFSHIM_POLICY=spread AFFSHIM_THREADS=auto \
        "$(hybrid_build openmpi)" 1.5 >out
    is "$(sort out | xargs)" 'rank=0 ranks=2 team=1 rank=1 ranks=2 team=1'
    events | json_is - '[.[] | select(.kind == "placement" and (.applied // "" | test("^[0-9]+$")))]
        | group_by(.target) | map(last.applied | tonumber) | unique' "[$CPU0,$CPU1]"
}
check "ranks share the host's budget and take different cores" share_the_host

survives_a_killed_step() {
    mpirun.mpich -np 2 shim "$(hybrid_build mpich)" 600 1 &
    wait_for has_two_ranks
    wait_for pgrep -x afftrace
    kill -TERM $!
    wait $! || true
    wait_for no_monitor_runs
    is_one_job '[0,1]'
}
check 'a step that the launcher kills leaves a whole trace and no monitor' survives_a_killed_step

finish
