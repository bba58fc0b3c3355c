#!/usr/bin/env bash
# Each finding on a small real program, and a healthy twin that must not raise it.
source "$(dirname "$0")/../lib/tap.sh"
source "$ROOT/tests/lib/judge.sh"
needs two_cpus

PHASES=$PROGRAMS/phases
TEAMS=$PROGRAMS/teams
GOMP=libgomp.so.1

stacked() {
    record "$PHASES" 1 "fork:work@$CPU0" "fork:work@$CPU0"
    only_problems stacked
    first_is problem stacked '.cause.library == "phases" and .fix.env == {AFFSHIM_POLICY: "spread"}'
    has stacked '.speedup > 1.4 and .speedup < 2.1'
    says "2 busy workers shared CPU $CPU0 while 1 CPU was idle"
}

pinned_apart() {
    record "$PHASES" 1 "work@$CPU0" "work@$CPU1"
    is_healthy stacked launcher-bound oversubscribed throttled spin-wait neighbours idle-threads \
        serial not-cpu-bound affinity-failed escaped thread-create-failed
    says 'the job ran on (1\.[5-9]|2\.0) of 2 CPUs'
}

pin_under_a_policy() {
    record AFFSHIM_POLICY=auto OMP_PROC_BIND=true "$TEAMS" alone 1 "$GOMP"
    says 'A pin did no harm'
    record AFFSHIM_RULES='process=teams -> threads=2' OMP_PROC_BIND=true OMP_NUM_THREADS=1 \
        "$TEAMS" alone 1 "$GOMP"
    is_healthy capped
    afftrace report "$TRACE" | tr -s ' \n' ' ' | lacks - 'did no harm'
}

stacked_by_variable() {
    record "OMP_PLACES={$CPU0},{$CPU0}" OMP_NUM_THREADS=2 "$TEAMS" alone 1 "$GOMP"
    only_problems stacked
    has stacked '(.cause | (.library | test("libgomp")) and .variable == "OMP_PLACES" and .set_by == null)
        and .fix.env == {OMP_PLACES: null}'
}

variable_set_in_the_job() {
    printf '#!/bin/sh\nexport OMP_PLACES="%s" OMP_NUM_THREADS=2\n"$@"\nexit\n' "{$CPU0},{$CPU0}" >job.sh
    record sh job.sh "$TEAMS" alone 1 "$GOMP"
    first_is problem stacked '.cause.set_by == "job.sh" and .fix.env == {AFFSHIM_POLICY: "spread"}
        and (.fix.text | test("unset") | not)'
}

one_bad_phase() {
    record "$PHASES" 1.2 work work "then" 1 "work@$CPU1" "work@$CPU1"
    only_problems stacked
    says 'from 1\.[0-4] s to 2.*the run would be [12][0-9]% shorter'
    report "$TRACE" --to 1.1
    is_healthy stacked
}

idle_threads() {
    record "$PHASES" 0.8 "fork:sleep@$CPU0" "fork:sleep@$CPU0" "fork:sleep@$CPU0"
    is_healthy stacked
    has idle-threads '.summary | test("3 workers sit on CPU .*harmless")'
    has not-cpu-bound
}

launcher_bound() {
    record taskset -c "$CPU0" -- "$PHASES" 1 work work
    only_problems launcher-bound
    has launcher-bound '.fix.env == {AFFSHIM_CPUS: "all"}'
}

narrow_allocation() {
    record taskset -c "$CPU0" -- "$PHASES" 0.8 work
    is_healthy launcher-bound serial
    has narrow-allocation '.summary | test("has 1 of [0-9]+ CPUs")'
}

oversubscribed() {
    record "$TEAMS" nested 1 "$GOMP"
    only_problems oversubscribed
    has oversubscribed '(.cause.library | test("libgomp")) and .fix.env == {OMP_NUM_THREADS: "1"}'
}

workers_of_one_thread() {
    record OMP_NUM_THREADS=1 "$TEAMS" nested 0.8 "$GOMP"
    is_healthy oversubscribed capped
    has input-bound '.fix.text | test("more CPUs")'
}

competing() {
    needs lib:libomp.so.5
    record "$TEAMS" alone 1 "$GOMP" libomp.so.5
    only_problems competing-runtimes
    has competing-runtimes '.fix.env == {OMP_WAIT_POLICY: "passive"}'
    record OMP_WAIT_POLICY=passive "$TEAMS" alone 0.8 "$GOMP" libomp.so.5
    is_healthy competing-runtimes
}

throttled() {
    needs quota
    record with_quota 1 -- "$TEAMS" alone 1 "$GOMP"
    only_problems throttled
    has throttled '.fix.env == {OMP_NUM_THREADS: "1"}'
    record with_quota 1 -- OMP_NUM_THREADS=1 "$TEAMS" alone 1 "$GOMP"
    is_healthy throttled capped
}

# Only stacks show that this program's own code has parallel loops.
capped() {
    record OMP_NUM_THREADS=1 "$TEAMS" alone 0.8 "$GOMP"
    first_is problem capped '.cause.variable == "OMP_NUM_THREADS" and .fix.env == {OMP_NUM_THREADS: null}'
    record OMP_NUM_THREADS=1 AFFSHIM_STACKS=off "$TEAMS" alone 0.8 "$GOMP"
    first_is note capped
}

loaded_twice() {
    cat >host.c <<'END'
#include <dlfcn.h>
#include <time.h>
static void body(void *data) { while (clock() < CLOCKS_PER_SEC) for (volatile int at = 0; at < 99999;) at++; }
int main(int count, char **words) {
    dlclose(dlopen(words[1], RTLD_NOW));
    ((void (*)(void *, void *, int, int))dlsym(dlopen(words[1], RTLD_NOW), "GOMP_parallel"))(body, 0, 0, 0);
}
END
    gcc -g -o host host.c -ldl
    record OMP_PROC_BIND=true ./host "$GOMP"
    first_is problem capped '.cause.variable == "OMP_PROC_BIND" and (.fix.text | test("POLICY") | not)'
}

one_piece_a_round() {
    cat >rounds.c <<'END'
#include <pthread.h>
#include <time.h>
static void *work(void *has_piece) {
    for (clock_t end = clock() + CLOCKS_PER_SEC / 4; has_piece && clock() < end;)
        for (volatile int at = 0; at < 99999;) at++;
    return 0;
}
int main(void) {
    pthread_t threads[2];
    for (int round = 0; round < 6; round++) {
        for (long at = 0; at < 2; at++) pthread_create(&threads[at], 0, work, (void *)at);
        for (int at = 0; at < 2; at++) pthread_join(threads[at], 0);
    }
}
END
    gcc -g -pthread -o rounds rounds.c
    record ./rounds
    first_is note serial '.cause.text | test("too few pieces")'
}

serial() {
    record OMP_NUM_THREADS=1 "$PHASES" 0.8 work
    is_healthy capped spin-wait
    first_is note serial
}

team_takes_turns() {
    record OMP_WAIT_POLICY=passive OMP_NUM_THREADS=2 "$TEAMS" locked 2 "$GOMP"
    lacks_findings serial
    first_is problem lock-contention
}

serial_start() {
    record "$PHASES" 1.2 work "then" 0.9 work work
    is_healthy serial
}

spinning() {
    record AFFSHIM_PROFILE=1 "$PHASES" 0.8 "$1"
    is_healthy serial
    first_is note spin-wait '.summary | test("likely") | not'
}

spinning_in_the_way() {
    record AFFSHIM_PROFILE=1 "$PHASES" 1 "work@$CPU0" "spin@$CPU0" "work@$CPU1" "spin@$CPU1"
    # Where the machine has more CPUs than the test was given, the launch mask is the deeper cause.
    if (($(getconf _NPROCESSORS_ONLN) > 2)); then
        json_holds report.json '.findings[0].id | IN("spin-wait", "launcher-bound")'
    else
        only_problems spin-wait
    fi
}

gpu_wait() {
    record AFFSHIM_PROFILE=1 LD_LIBRARY_PATH="$PROGRAMS" "$PHASES" 0.8 gpu
    first_is note spin-wait '.cause.library == "libcuda.so" and (.fix.text | test("BlockingSync. after each cudaSetDevice"))'
    says 'more cores will not help'
    record AFFSHIM_PROFILE=1 LD_LIBRARY_PATH="$PROGRAMS" "$PHASES" 0.8 blocking-gpu
    is_healthy spin-wait
}

gpu_wait_unprofiled() {
    record "$PROGRAMS/forbid_perf" deny -- LD_LIBRARY_PATH="$PROGRAMS" "$PHASES" 0.8 gpu
    first_is note spin-wait '.summary | test("likely")'
    says AFFSHIM_PROFILE=1
}

active_wait() {
    record "$@" OMP_WAIT_POLICY=active "$TEAMS" resting 0.8 "$GOMP"
    first_is note spin-wait '.cause.variable == "OMP_WAIT_POLICY" and .fix.env.OMP_WAIT_POLICY == "passive"'
}

gil() {
    local python='from threading import Thread
import time
def count():
    while time.monotonic() < end:
        sum(k for k in range(1000))
end = time.monotonic() + 1
for _ in range(3):
    Thread(target=count).start()'
    record python3 -c "$python"
    only_problems gil
    has gil '.fix.env == {}'
    record python3 -c "${python/sum(k for k in range(1000))/time.sleep(0.005)}"
    is_healthy gil
}

neighbours() {
    "$PHASES" 60 "work@$CPU0" "work@$CPU0" &
    record "$PHASES" 1.2 "work@$CPU0" "work@$CPU0"
    only_problems stacked neighbours
    says "phases \(pid $!\)"
}

refused_pin() {
    record "$PHASES" 0 work@1023
    first_is note affinity-failed '.summary | test("CPU 1023")'
}

escaped() {
    record taskset -c "$CPU0" -- "$PHASES" 0.6 "work@$CPU1"
    has escaped ".summary | test(\"for CPU $CPU1\")"
}

thread_limit() {
    local tasks
    mapfile -t tasks < <(seq 100 | sed "s/.*/sleep/")
    record sh -c 'ulimit -s 8192; ulimit -v 300000; "$@" || true' - "$PHASES" 5 "${tasks[@]}"
    only_problems thread-create-failed
    says 'ulimit -v'
}

fork_after_pool() {
    record "$TEAMS" forked 1 "$GOMP"
    has fork-after-pool '(.cause.library | test("libgomp")) and .fix.env == {OMP_NUM_THREADS: "1"}'
    record OMP_NUM_THREADS=1 "$TEAMS" forked 0.8 "$GOMP"
    lacks_findings fork-after-pool
}

ignored_budget() {
    record AFFSHIM_THREADS=1 "$PHASES" 0.8 work work
    has ignored-budget '.cause.library == "phases"'
    record AFFSHIM_THREADS=1 "$TEAMS" alone 0.6 "$GOMP"
    lacks_findings ignored-budget
}

too_thin() {
    record "$PHASES" 0.1 work
    json_is report.json .verdict unknown
    says 'too short to judge'
    record AFFSHIM_INTERVAL=off "$PHASES" 0.6 work work
    json_is report.json .verdict unknown
    says 'no samples'
}

# attached ID COMMAND...: starts it without the shim, and attaches as a user who is not root.
attached() {
    local id=$1
    shift
    "$@" &
    wait_for has_workers $!
    as_user afftrace attach $! --for 1s --json >report.json
    only_problems "$id"
}

has_workers() {
    local threads=("/proc/$1/task/"*)
    [[ $(<"/proc/$1/comm") == teams && (${#threads[@]} -gt 1 || -n $(pgrep -P "$1")) ]]
}

attached_stacked() {
    attached stacked as_user env "OMP_PLACES={$CPU0},{$CPU0}" OMP_NUM_THREADS=2 "$TEAMS" alone 60 "$GOMP"
    has stacked '(.cause.library | test("libgomp")) and .fix.env == {OMP_PLACES: null}'
}

attached_throttled() {
    needs quota
    attached throttled with_quota 1 as_user "$TEAMS" alone 60 "$GOMP"
}

check "stacked: two workers pinned to one CPU" stacked
check "two threads pinned apart raise nothing" pinned_apart
check "stacked: the variable behind it is to be unset" stacked_by_variable
check "a pin is called harmless only where nothing was rewritten" pin_under_a_policy
check "stacked: a variable that the job sets is not to be unset" variable_set_in_the_job
check "a fault in one phase is found, and only there" one_bad_phase
check "idle-threads, not-cpu-bound: sleeping workers on one CPU" idle_threads
check "launcher-bound: two threads under taskset" launcher_bound
check "narrow-allocation: one thread under taskset" narrow_allocation
check "oversubscribed: a pool in each worker" oversubscribed
check "input-bound is a note where no CPU is idle" workers_of_one_thread
check "competing-runtimes: two OpenMPs, until they wait passively" competing
check "throttled: a pool under a quota, until it has one thread" throttled
check "capped: OMP_NUM_THREADS=1" capped
check "capped: OpenMP is loaded a second time, and finds the pin of the first" loaded_twice
check "serial: threads that find no piece left are not told to start together" one_piece_a_round
check "serial: a tight numeric loop is work, and no variable is to blame" serial
check "a pool whose threads take turns is not called unused" team_takes_turns
check "a serial start before a parallel run is nothing" serial_start
check "spin-wait: a spin lock" spinning spin
check "spin-wait: a sched_yield loop" spinning yield
check "spin-wait is a problem where work waits for the CPU" spinning_in_the_way
check "spin-wait: the GPU's driver, until it blocks" gpu_wait
check "spin-wait: the GPU's driver is likely, without perf events" gpu_wait_unprofiled
check "spin-wait: an active OpenMP pool" active_wait AFFSHIM_PROFILE=1
check "spin-wait: an active OpenMP pool, without perf events" active_wait "$PROGRAMS/forbid_perf" deny --
check "gil: Python threads that compute, but not those that sleep" gil
check "neighbours: another job pinned to the same CPU" neighbours
check "affinity-failed: a CPU that does not exist" refused_pin
check "escaped: a pin outside the launch mask" escaped
check "thread-create-failed: the address-space limit" thread_limit
check "fork-after-pool: GNU OpenMP, unless it has no pool" fork_after_pool
check "ignored-budget: threads of the program's own, but not OpenMP's" ignored_budget
check "a short or unsampled trace is never healthy" too_thin
check "attach finds stacked" attached_stacked
check "attach finds oversubscribed" attached oversubscribed as_user "$TEAMS" nested 60 "$GOMP"
check "attach finds throttled" attached_throttled
finish
