#!/usr/bin/env bash
# A real one-node Slurm: each step is one job with one report, and steps and array tasks stay apart.
source "$(dirname "$0")/../lib/tap.sh"
source "$ROOT/tests/lib/cluster.sh"
needs two_cpus munged slurmctld slurmd srun mpicc.mpich
in_cluster
slurm_start

hybrid=$(hybrid_build mpich)
export SLURM_MPI_TYPE=pmi2

# runs COMMAND...
runs() {
    "$@" "$hybrid" 0.3 1 >out
    contains out '^rank=1 ranks=2 '
    is_one_job '[0,1]'
}
check 'srun: one job when only the ranks are preloaded' runs srun -n 2 shim
check 'srun: one job when srun is preloaded' runs shim srun -n 2

queue_is_empty() {
    [[ -z $(squeue --noheader) ]]
}

# batch OPTION...: runs the script on standard input, to its end.
batch() {
    sbatch --output out --open-mode append "$@"
    wait_for queue_is_empty
}

# ranks_by_job: the ranks of each trace here, as sorted JSON.
ranks_by_job() {
    local job
    for job in affshim-*; do afftrace report --json "$job"; done |
        jq -cs 'map([.threads[].rank | values] | unique) | sort'
}

reports_from_a_script() {
    batch -n 2 <<SCRIPT
#!/bin/bash
srun afftrace run -- "$hybrid" 1 1
SCRIPT
    is "$(grep -c ' ran .* used ' out)" 1
    is_one_job '[0,1]'
}
check "sbatch: 'afftrace run' in every rank reports once" reports_from_a_script

keeps_steps_apart() {
    batch -n 2 --array 1-2 <<SCRIPT
#!/bin/bash
eval "\$(afftrace env)"
srun "$hybrid" 0.2 1
srun "$hybrid" 0.2 1
SCRIPT
    is "$(ranks_by_job)" '[[0,1],[0,1],[0,1],[0,1]]'
}
check 'sbatch: two array tasks of two steps each are four jobs' keeps_steps_apart

finds_the_binding() {
    srun -n 1 --cpu-bind cores shim "$hybrid" 2 2
    is_one_job '[0]'
    is_launcher_bound '--cpus-per-task[= ]2'
}
check "two threads in a one-core task are launcher-bound, with Slurm's flag" finds_the_binding

survives_scancel() {
    srun -n 2 --job-name doomed shim "$hybrid" 600 1 &
    wait_for has_two_ranks
    scancel --signal KILL --name doomed
    wait $! || true
    wait_for no_monitor_runs
    afftrace report --json | json_is - '[.threads[].rank | values] | unique' '[0,1]'
}
check 'a cancelled step leaves a readable trace and no monitor' survives_scancel

finish
