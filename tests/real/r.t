#!/usr/bin/env bash
# R's functions in stacks, and the findings that come of them.
source "$(dirname "$0")/../lib/tap.sh"
source "$ROOT/tests/lib/judge.sh"
needs two_cpus env:r

# r_job STATEMENTS [PREFIX...]
r_job() {
    printf '%s\n' 'library(parallel)' \
        'simulate <- function(seconds) { end <- Sys.time() + seconds; while (Sys.time() < end) for (k in 1:2e5) sqrt(k) }' \
        "$1" >job.R
    record "${@:2}" "$ENVS/r/bin/Rscript" job.R
}

one_core() {
    r_job 'study <- function() parallel::mclapply(c(0.7, 0.7), simulate, mc.cores = 1); study()' "$@"
    first_is note serial '.places[0].at == "simulate" and (.fix.text | test("gets mc.cores = 2"))'
    afftrace export --format folded -o - "$TRACE" | contains - ';study;mclapply;lapply;simulate[; ]'
}
check "mclapply on one core, with each caller by name" one_core
check "the same where perf events are denied" one_core "$PROGRAMS/forbid_perf" deny

plain_loop() {
    r_job 'invisible(sapply(1:2, function(turn) simulate(0.7)))'
    first_is note serial '.places[0].at == "simulate" and (.cause.text | test("R code"))'
}
check "a plain loop is not blamed on mclapply" plain_loop

top_level() {
    r_job 'for (k in 1:6e7) sqrt(k)'
    first_is note serial '.places[0].at == "R code"'
}
check "code outside any function" top_level

forked_straggler() {
    r_job 'mclapply(c(0.3, 2), simulate, mc.cores = 2)'
    first_is problem imbalance '.places[0].at == "simulate"'
}
check "a forked worker's function" forked_straggler

sleeper() {
    r_job 'fetch <- function() Sys.sleep(0.04); for (item in 1:40) fetch()'
    first_is note latency-bound '.cause.text | test("in fetch .inside Sys.sleep")'
}
check "a sleeper's function" sleeper

finish
