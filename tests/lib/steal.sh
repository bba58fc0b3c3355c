# shellcheck shell=bash
# A hypervisor may take half of the CPU time for some seconds. A job that ran then did not have the
# CPUs that its check is about, so it is not judged, whatever its report would say.

STOLEN_PERCENT_MAX=25
STOLEN_TICKS_MIN=20
# So that a machine that is always like that cannot pass by judging nothing.
STOLEN_SKIPS_MAX=5

# cpu_ticks: those that the hypervisor took since boot, and all.
cpu_ticks() {
    awk '{ print $9 + 0, $2 + $3 + $4 + $5 + $6 + $7 + $8 + $9; exit }' OFMT=%.0f /proc/stat
}

# skip_if_stolen BEFORE AFTER: two readings of cpu_ticks.
skip_if_stolen() {
    local stolen=$((${2% *} - ${1% *})) all=$((${2#* } - ${1#* })) reason
    ((stolen >= STOLEN_TICKS_MIN && 100 * stolen > STOLEN_PERCENT_MAX * all)) || return 0
    reason="the hypervisor took $((100 * stolen / all))% of the CPU time"
    echo "$reason" | tee -a "$SCRATCH/stolen"
    (($(wc -l <"$SCRATCH/stolen") <= STOLEN_SKIPS_MAX)) || return 0
    TEST_NO_SKIP='' skip "$reason"
}
