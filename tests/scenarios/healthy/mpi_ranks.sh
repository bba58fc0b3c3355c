#!/usr/bin/env bash
# Two MPI ranks, each bound to a core of its own, that work and then add up their results.
source_file=$(realpath "$(dirname "$0")/mpi_ranks.c")
source "$(dirname "$0")/timed.sh"

mpicc.openmpi -O2 -o ranks "$source_file"
timed mpirun.openmpi --allow-run-as-root -np 2 --bind-to core ./ranks "${STEPS:-400}"
