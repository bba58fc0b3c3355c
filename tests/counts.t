#!/usr/bin/env bash
# The default sizes of pools: the settings, the budget and its sharing, and rules.
source "$(dirname "$0")/lib/tap.sh"
source "$ROOT/tests/lib/openmp.sh"
needs two_cpus gcc lib:libgomp.so.1 lib:libomp.so.5

link_openmp team.c "$(library_path libgomp.so.1)" gnu
link_openmp team.c "$(library_path libomp.so.5)" llvm
TEAM=$SCRATCH/gnu
TWELVE=(AFFSHIM_THREADS=auto AFFSHIM_BUDGET=12)

# prints WANT [VARIABLE=VALUE...] COMMAND...
prints() {
    outputs "$1" shim "${@:2}"
}

for runtime in gnu llvm; do
    team=$SCRATCH/$runtime
    check "$runtime: N is every thread's default, whatever the variable says" \
        prints "3 3" AFFSHIM_THREADS=3 OMP_NUM_THREADS=1 "$team" show thread
    check "$runtime: auto keeps to the budget, and leaves no variable" \
        prints "1 1 unset" AFFSHIM_POLICY=auto AFFSHIM_BUDGET=1 "$team" show thread variables
    check "$runtime: forked workers share the budget" prints "3 3 3 3" "${TWELVE[@]}" "$team" fork 4 show
    check "$runtime: spawned workers share it" prints "4 4 4" "${TWELVE[@]}" "$team" spawn 3 show
    check "$runtime: auto leaves each worker its team" prints "2 2" AFFSHIM_POLICY=auto "$team" fork 2 show
done

check "auto leaves a variable's count" \
    prints "2 2" AFFSHIM_POLICY=auto AFFSHIM_BUDGET=1 OMP_NUM_THREADS=2 "$TEAM" fork 2 show
check "auto leaves a call's count" prints "2 2" AFFSHIM_POLICY=auto "$TEAM" set 2 fork 2 show
check "auto never raises a default" prints 2 AFFSHIM_POLICY=auto AFFSHIM_BUDGET=8 "$TEAM" show
check "workers of workers share their parent's part" \
    prints "3 3 3 3" "${TWELVE[@]}" "$TEAM" spawn 2 fork 2 show
check "so do workers whose parent's other threads keep it from forking them at once" \
    prints "4 4 4" "${TWELVE[@]}" "$TEAM" busy 11 fork 3 show
check "a lone child keeps the budget" prints 12 "${TWELVE[@]}" "$TEAM" fork 1 spawn 1 show
check "a shell's commands keep it" \
    prints "12 12" "${TWELVE[@]}" sh -c "$TEAM show & $TEAM show | cat; wait"
check "idle workers do not shrink a busy one's share" prints 12 "${TWELVE[@]}" "$TEAM" idle 3 spawn 1 show
check "ranks share a host's budget" prints "3 3" "${TWELVE[@]}" \
    TORCHELASTIC_RUN_ID=test RANK=0 LOCAL_RANK=0 WORLD_SIZE=4 LOCAL_WORLD_SIZE=2 "$TEAM" spawn 2 show
check "ranks share a host's cores" prints 1 AFFSHIM_POLICY=auto \
    TORCHELASTIC_RUN_ID=test RANK=0 LOCAL_RANK=0 WORLD_SIZE=2 LOCAL_WORLD_SIZE=2 "$TEAM" show
check "a setting for workers spares their parent" prints "2 1 1" AFFSHIM_WORKER_THREADS=1 "$TEAM" show spawn 2 set 2 show
check "and a lone child" prints 2 AFFSHIM_WORKER_THREADS=1 "$TEAM" fork 1 show
check "a forked child's count is never raised" prints "2 2" AFFSHIM_WORKER_THREADS=3 "$TEAM" fork 2 show

python_pool() {
    needs python3
    link_plugin "$(library_path libgomp.so.1)" plugin.so
    prints "4 4 4" "${TWELVE[@]}" python3 "$ROOT/tests/programs/counts/pool.py" "$1" "$PWD/plugin.so"
}
for method in spawn forkserver; do
    check "Python's $method workers share it, and its helpers take no part" python_pool $method
done

quota() {
    needs quota
    is "$(with_quota 1 shim AFFSHIM_POLICY=auto "$TEAM" show)" 1
    is "$(with_quota 1.5 shim AFFSHIM_POLICY=auto "$TEAM" show)" 2
    is "$(with_quota 1.9 shim AFFSHIM_THREADS=auto "$TEAM" show)" 1
    events | json_holds - 'any(.kind == "set_threads" and .requested == 2 and .applied == 1 and (.reason | test("auto")))'
}
check "the budget follows the quota, and the trace says why" quota

cpu_counts() {
    local truth configured
    truth=$("$PROGRAMS/count_cpus" | xargs)
    read -r _ configured _ <<<"$truth"
    prints "$truth" AFFSHIM_POLICY=auto AFFSHIM_BUDGET=1 "$PROGRAMS/count_cpus"
    prints 2 AFFSHIM_THREADS=1 nproc
    prints "1 $configured 1 1 1 $configured 1 1" AFFSHIM_THREADS=1 AFFSHIM_TRACE=last "$PROGRAMS/count_cpus"
    events last | json_is - '[.[] | select(.kind == "cpu_query" and .library == "count_cpus" and .applied == 1) | .via] | sort' \
        '["get_nprocs","sched_getaffinity","sysconf"]'
}
check "only a setting lowers the number of CPUs, and never the configured one" cpu_counts

dry_run() {
    prints "2 3" AFFSHIM_THREADS=1 AFFSHIM_DRY_RUN=1 AFFSHIM_VERBOSE=1 "$TEAM" show set 3 show 2>errors
    events | json_is - '[.[] | select(.kind == "set_threads") | [.requested, .applied]]' '[[2,1],[3,1]]'
    contains errors 'AFFSHIM_THREADS=1 AFFSHIM_DRY_RUN=1'
    contains errors 'gnu would get a count of 1, not 3 \(AFFSHIM_THREADS=1\)'
}
check "a dry run tells what it would rewrite" dry_run

passive() {
    shim AFFSHIM_WAIT=passive OMP_WAIT_POLICY=active OMP_DISPLAY_ENV=verbose "$SCRATCH/$1" show variables >out 2>&1
    contains out "$2"
    contains out '^OMP_WAIT_POLICY=active$'
}
check "gnu: passive waiting" passive gnu "GOMP_SPINCOUNT = '0'"
check "llvm: passive waiting" passive llvm "KMP_BLOCKTIME='0"

rules() {
    prints "3 3" AFFSHIM_RULES='library=libgomp* -> threads=3' AFFSHIM_THREADS=1 "$TEAM" show set 1 show
    prints "2 1 1" AFFSHIM_RULES='role=main -> keep; process=gnu -> threads=1' "$TEAM" show spawn 2 show
}
check "a rule raises too, wins over a setting, and yields to an earlier keep" rules

script_rule() {
    needs python3
    echo 'import os; print(os.cpu_count())' >job.py
    prints 1 AFFSHIM_RULES='process=job.py -> threads=1' python3 job.py
}
check "a rule can name a script" script_rule

rules_file() {
    printf '\xef\xbb\xbf# teams\r\nname=nobody -> keep\r\n\r\nProcess=gnu\t-> Threads=3\r\n' >saved.rules
    prints 3 AFFSHIM_RULES=@saved.rules sh -c "cd /; $TEAM show"
    afftrace report >out
    contains out 'rule 1 \(name=nobody -> keep\) never matched'
    lacks out 'rule 2 .* never matched'
}
check "a rules file outlives a change of directory, and an unused rule is named" rules_file

bad_input() {
    outputs "2 2" shim AFFSHIM_RULES='process=* -> threads=1; role=boss -> keep' AFFSHIM_THREADS=x \
        AFFSHIM_THREDS=1 "$TEAM" spawn 2 show 2>errors
    is "$(wc -l <errors)" 3
    contains errors 'AFFSHIM_RULES, line 1, column 30: expected main or worker'
    contains errors "AFFSHIM_THREADS='x' is not valid"
    contains errors "'AFFSHIM_THREDS' is not a setting"
    shim AFFSHIM_RULES="name=x -> cpus=$CPU0,8000-8001" true 2>errors
    contains errors 'names CPUs 8000-8001, which are outside the cpuset'
}
check "bad settings are named once, and the program runs without them" bad_input

finish
