#!/usr/bin/env bash
# Findings on masks, limits and failures, each with a twin that must not raise it. The jobs are
# sketched, so nothing here depends on the machine or needs a second try.
source "$(dirname "$0")/lib/tap.sh"
source "$ROOT/tests/lib/sketch.sh"

GOMP=libgomp.so.1
WORKER_ON_0=(process 'pin cpus=0 by=solver' 'run load=50 wait=50')

stacked() {
    sketch host process "${WORKER_ON_0[@]}" "${WORKER_ON_0[@]}"
    only_problems stacked
    has stacked '.cause.library == "solver" and .fix.env == {AFFSHIM_POLICY: "spread"} and .speedup == 2'
    says '2 busy workers shared CPU 0 while 1 CPU was idle'
    sketch host process 'pin cpus=0 by=solver' run thread 'pin cpus=1 by=solver' 'run cpu=1'
    json_is report.json '[.verdict, .limit, .findings]' '["healthy",null,[]]'
}

stacked_by_variable() {
    local team=("pin cpus=0 by=$GOMP" 'run load=50 wait=50' "thread by=$GOMP" 'run load=50 wait=50')
    sketch host "process env=OMP_PLACES={0} loads=$GOMP" "${team[@]}"
    only_problems stacked
    has stacked '.cause.variable == "OMP_PLACES" and .cause.set_by == null and .fix.env == {OMP_PLACES: null}'
    sketch host 'process command="sh job.sh"' "process command=solver env=OMP_PLACES={0} loads=$GOMP" "${team[@]}"
    has stacked '.cause.set_by == "job.sh" and .fix.env == {AFFSHIM_POLICY: "spread"}
        and (.fix.text | test("unset") | not)'
}

one_bad_phase() {
    sketch host process 'run to=2' 'pin cpus=1 from=2' 'run cpu=1 load=50 wait=50 from=2' \
        thread 'pin cpus=1' 'run cpu=1 to=2' 'run cpu=1 load=50 wait=50 from=2'
    only_problems stacked
    says 'from 2.0 s to 4.0 s.*the run would be 25% shorter'
    report "$TRACE" --to 1.9
    is_healthy stacked
}

harmless_pins() {
    sketch host "process env=OMP_PROC_BIND=true loads=$GOMP" "pin cpus=0 by=$GOMP" run \
        "thread by=$GOMP" "pin cpus=1 by=$GOMP" 'run cpu=1'
    says 'A pin did no harm.*OMP_PROC_BIND'
    sketch host process 'sleep on=child' process 'pin cpus=0' 'sleep on=timer' process 'pin cpus=0' 'sleep on=timer'
    is_healthy stacked
    has idle-threads '.summary | test("2 workers sit on CPU 0.*harmless")'
    has not-cpu-bound '.cause.text | test("timers")'
}

narrow_launch() {
    sketch 'host mask=0' process 'run load=50 wait=50' thread 'run load=50 wait=50'
    only_problems launcher-bound
    has launcher-bound '.fix.env == {AFFSHIM_CPUS: "all"}'
    lacks_findings narrow-allocation
    # Of a team of two, one waits while the other does its half, and neither in a serial part.
    sketch 'host mask=0' process 'run load=55 wait=22' thread 'run load=45 wait=22'
    only_problems launcher-bound
    sketch 'host cpus=256 smt=2 mask=0-15' process run
    is_healthy launcher-bound
    has narrow-allocation '.summary == "the job has 16 of 256 CPUs, which are 8 cores"'
}

small_pool_of_a_rank() {
    sketch 'host cpus=8 mask=0' 'process rank=0 ranks=1 loads=libopenblas.so' 'run in=libopenblas.so'
    first_is problem launcher-bound '(.summary | test("saw only 1 CPU")) and (.fix.text | test("--bind-to none"))'
}

competing() {
    local pools=("process loads=\"$GOMP libomp.so\"" 'run load=66 wait=34')
    sketch host "${pools[@]}" "thread by=$GOMP" "run load=66 wait=34 cpu=1 spin=80 in=$GOMP" \
        'thread by=libomp.so' 'run load=34 wait=33 spin=80 in=libomp.so' 'run load=33 cpu=1 spin=80 in=libomp.so'
    only_problems competing-runtimes
    has competing-runtimes '.fix.env == {OMP_WAIT_POLICY: "passive"}'
    sketch host "${pools[0]}" run "thread by=$GOMP" 'run load=45 cpu=1 sleeps=900' \
        'thread by=libomp.so' 'run load=45 cpu=1 sleeps=900'
    is_healthy competing-runtimes
}

neighbours() {
    sketch host 'foreign load=50 name=rival' process 'pin cpus=0 by=solver' 'run load=25 wait=75' \
        thread 'run load=25 wait=75'
    json_is report.json '[.findings[] | select(.severity == "problem").id] | sort' '["neighbours","stacked"]'
    says 'rival \(pid 77\).*remove the pin that \[stacked\] names'
    sketch host 'foreign load=10 name=rival' process 'run load=90 wait=10' thread 'run cpu=1'
    is_healthy neighbours
    sketch host 'foreign load=50 name=rival' process 'run load=50 wait=50 spin=100 stack=solver:poll@solver.c:9' \
        thread 'run cpu=1 spin=100 stack=solver:poll@solver.c:9'
    first_is note spin-wait
}

siblings() {
    sketch 'host cpus=8 smt=2' process 'pin cpus=2' 'run cpu=2' thread 'pin cpus=3' 'run cpu=3'
    only_problems smt-siblings
    sketch 'host cpus=8 smt=2' process 'pin cpus=2' 'run cpu=2' thread 'pin cpus=4' 'run cpu=4'
    is_healthy smt-siblings
}

remote_memory() {
    sketch 'host cpus=8 nodes=2' 'process mib_on_node0=64' 'run cpu=5'
    has remote-memory '.summary | test("on node 1, far from the memory on node 0")'
    sketch 'host cpus=8 nodes=2' 'process mib_on_node0=64' 'run cpu=1'
    lacks_findings remote-memory
}

refused_pin() {
    sketch host process 'pin cpus=1023 error=22' run
    has affinity-failed '.severity == "note" and (.cause.text | test("CPU 1023, which this machine does not have"))'
    sketch 'host seconds=1' 'process status=256' 'pin cpus=1023 error=22' run
    only_problems affinity-failed
}

escaped() {
    sketch 'host mask=0' process 'pin cpus=1 by=solver' 'run cpu=1'
    json_is report.json '[.findings[] | select(.id == "escaped").summary]' \
        "[\"the main thread of solver left the job's CPU 0 for CPU 1\"]"
}

thread_limits() {
    sketch host process 'thread error=11 address_mib=290' run
    only_problems thread-create-failed
    says 'ulimit -v'
    sketch 'host pids_max=16' process 'thread error=11' run
    says 'allows 16 processes and threads \(pids.max\)'
}

fork_after_pool() {
    local parent=("process loads=$GOMP" 'sleep on=child from=0.2' "thread by=$GOMP")
    sketch host "${parent[@]}" 'process from=0.2 status=9' 'sleep on=deadlock from=0.2'
    only_problems fork-after-pool
    has fork-after-pool '.fix.env == {OMP_NUM_THREADS: "1"}'
    lacks_findings not-cpu-bound
    sketch host "${parent[@]}" 'process from=0.2' 'sleep on=lock from=0.2'
    is_healthy fork-after-pool
}

ignored_budget() {
    sketch host 'process budget=1' 'thread by=solver' run 'thread by=solver' 'run cpu=1'
    has ignored-budget '.cause.library == "solver"'
    sketch host 'process budget=2' 'thread by=solver' run 'thread by=solver' 'run cpu=1'
    lacks_findings ignored-budget
}

too_thin() {
    sketch 'host seconds=0.3' process run
    says 'UNKNOWN.*too short to judge'
    sketch 'host samples=0' process
    says 'UNKNOWN.*no samples'
}

# One process has a note, and the other a problem, in the same steps.
note_beside_problem() {
    sketch 'host cpus=8' 'process command="sh job.sh"' \
        "process command=b env=OMP_NUM_THREADS=1 loads=$GOMP" 'run cpu=1 in=b' \
        'process command=d' 'sleep on=pipe' 'process parent=3' 'run cpu=3' 'process parent=3' 'run cpu=4'
    has input-bound '.severity == "problem"'
    sketch 'host cpus=4' 'foreign cpu=1' 'process command="sh job.sh"' \
        'process command=a' 'pin cpus=0' 'run load=50 wait=50' thread 'run load=50 wait=50' \
        'process command=python3 loads=libpython3.so' 'thread by=libpython3.so' 'run cpu=2 load=50 sleeps=200' \
        'thread by=libpython3.so' 'run cpu=2 load=50 sleeps=200'
    has stacked
    has gil '.severity == "problem"'
}

# Two workers starve their parent for 15 s in 100, and fill the CPUs with its help for the rest.
short_starvation() {
    sketch 'host cpus=4 seconds=100' process 'run from=15 cpu=2' thread 'run from=15 cpu=3' \
        process run process 'run cpu=1'
    only_problems input-bound
    says 'from 0 s to 15 s'
}

documented() {
    "$TOOLS/findings_page" <"$ROOT/docs/findings.md" >page.md
    diff "$ROOT/docs/findings.md" page.md ||
        fail "run: make findings-page"
    is "$(sed -n '/^#define\|^SUPERSEDES/,$p' "$ROOT/tools/findings/supersedes.def" | grep -o '"[a-z][^"]*"' |
        tr -s '" ' '\n' | sed 's|/.*||; /^$/d' | grep -vxFf <(grep -oP '^FINDING.*"\K.*(?=")' "$ROOT/tools/findings/findings.def"))" ''
}

check "stacked: two workers on one CPU, but not two threads apart" stacked
check "stacked: the variable is to be unset, unless the job sets it" stacked_by_variable
check "a fault in one phase is found, and only there" one_bad_phase
check "idle-threads, not-cpu-bound: pins that do no harm" harmless_pins
check "launcher-bound for two threads, narrow-allocation for one" narrow_launch
check "launcher-bound: a rank's pool that was sized from its mask" small_pool_of_a_rank
check "competing-runtimes: two OpenMPs, until they wait passively" competing
check "neighbours: another job on the same CPU, but not background load" neighbours
check "smt-siblings: two threads on one core, but not on two" siblings
check "remote-memory: on the other node, but not on this one" remote_memory
check "affinity-failed: a problem only where the process failed" refused_pin
check "escaped: a pin outside the launch mask is reported once" escaped
check "thread-create-failed: the nearest limit" thread_limits
check "fork-after-pool: a hung child, but not an idle one" fork_after_pool
check "ignored-budget: more threads than the budget" ignored_budget
check "a short or unsampled trace is never healthy" too_thin
check "one process's finding does not hide another's problem" note_beside_problem
check "input-bound: 15 starved seconds in 100 are reported" short_starvation
check "the manual's tables are the code's, and supersedes.def names only findings" documented
finish
