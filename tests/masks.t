#!/usr/bin/env bash
# Mask policies and rules, as far as they do not need an idle CPU. The guest has the rest.
source "$(dirname "$0")/lib/tap.sh"
source "$ROOT/tests/lib/affinity.sh"
needs two_cpus

masks=$PROGRAMS/masks

# prints WANT [VARIABLE=VALUE...] COMMAND...
prints() {
    shim "${@:2}" >out
    is "$(xargs <out)" "$1"
}

moves() {
    events --kind placement
}

pin_is_overruled() {
    prints "told $CPU0 told $CPUS real $CPUS" AFFSHIM_POLICY=unpin \
        "$masks" "set=$CPU0" "until=$CPUS" told via=peer told via=sched "set=$CPU0" real
    moves | json_is - 'map([.applied, (.reason | test("^unpin: "))])' "[[\"$CPUS\",true]]"
    events | json_is - 'map(select(.kind == "set_affinity").applied)' "[\"$CPU0\",\"$CPUS\"]"
}
check "a pin that lasts is overruled, and only its library reads it back" pin_is_overruled
check "a policy needs no trace and no samples" prints "real $CPUS" \
    AFFSHIM_POLICY=unpin AFFSHIM_TRACE=off AFFSHIM_INTERVAL=off "$masks" "set=$CPU0" "until=$CPUS" real
check "a probe takes effect" prints "probed $CPUS" AFFSHIM_POLICY=spread "$masks" via=syscall probe
check "an attribute's pin is overruled from the start" prints "real $CPUS told $CPU1" \
    AFFSHIM_POLICY=unpin "$masks" "attr=$CPU1" threads=1 [ real told ]
check "a pin to a CPU that the machine lacks succeeds" prints "real $CPUS real $CPUS" \
    AFFSHIM_POLICY=unpin "$masks" set=1000 real attr=1000 threads=1 [ real ]

pin_stays_inside() {
    taskset -c "$CPU0" shim AFFSHIM_POLICY=auto "$masks" "set=$CPU1" real >out
    is "$(<out)" "real $CPU0"
    events | json_holds - 'any(.kind == "set_affinity" and (.reason | test("does not have")))'
}
check "a pin never leaves the allowed CPUs" pin_stays_inside
check "a launcher inside the job sets the allowed CPUs" prints "real $CPU1 told $CPU1" \
    AFFSHIM_POLICY=unpin taskset -c "$CPU1" "$masks" "set=$CPU0" work=100 real via=peer told

check "auto leaves the program's own mask to its children" prints "real $CPU1 told $CPU1 real $CPU1" \
    AFFSHIM_POLICY=auto "$masks" "set=$CPU1" forks=1 [ real via=peer told ] join threads=1 [ real ]

auto_unstacks() {
    start_under auto "$masks" "set=$CPU0" forks=2 [ name=stacked$$ busy=stop ]
    await_masks stacked$$ "!($CPU0 $CPU0|$CPU0|)"
    wait_for eval "moves | json_holds - 'any(.reason | test(\"queued\"))'"
}
check "auto frees threads that queue on one CPU" auto_unstacks

pins_do_not_leak() {
    shim AFFSHIM_RULES="name=pinned_births -> pin=$CPU1" "$PROGRAMS/pinned_births" "$PROGRAMS/first_mask" >out
    is "$(tail -n +4 out | grep -v syscall | xargs)" "posix_spawn 2 vfork 2 system 2 popen 2 exec 2"
}
check "a rule's pin does not reach other programs" pins_do_not_leak

check "pin= deals its CPUs in order, from the first instruction" \
    prints "real $CPUS real $CPU1 told $CPUS real $CPU0 real $CPU1" AFFSHIM_RULES="library=masks -> pin=$CPU1,$CPU0" \
    "$masks" real threads=1 [ real told ] join threads=1 [ real ] join threads=1 [ real ]

rule_rewrites_call() {
    prints "real $CPU1 told $CPU0 told $CPU1" AFFSHIM_RULES="library=libmasks_peer* -> cpus=$CPU1" \
        "$masks" via=peer "set=$CPU0" real told via=sched told
    events | json_holds - "any(.requested == \"$CPU0\" and .applied == \"$CPU1\" and (.reason | test(\"^rule 1\")))"
}
check "cpus= rewrites a library's call" rule_rewrites_call
check "name= follows a thread's name" prints "real $CPU1 real $CPUS real $CPUS" AFFSHIM_RULES="name=io* -> cpus=$CPU1" \
    "$masks" threads=1 [ name=io-1 real name=other real ] join real
check "role=worker reaches the first worker too" prints "real $CPU1 real $CPU1 real $CPUS" \
    AFFSHIM_RULES="role=worker -> cpus=$CPU1" "$masks" forks=2 [ "until=$CPU1" real touch=one idle=one work=30 ] join real
check "keep wins over a policy" prints "real $CPU0" AFFSHIM_POLICY=unpin AFFSHIM_RULES="library=libmasks_peer* -> keep" \
    "$masks" via=peer "set=$CPU0" threads=1 [ "set=$CPU1" "until=$CPUS" ] join work=100 real

dry_run_only_records() {
    start_under unpin AFFSHIM_DRY_RUN=1 "$masks" set=1000 "set=$CPU0" name=dry$$ busy=stop >out
    wait_for eval "moves | json_holds - 'any(.applied == \"$CPUS\" and .dry_run)'"
    await_masks dry$$ "$CPU0"
    is "$(<out)" "errno 22"
}
check "a dry run records moves and makes none" dry_run_only_records

verbose_prints_rewrites() {
    shim AFFSHIM_POLICY=unpin AFFSHIM_VERBOSE=1 "$masks" set=1000 "set=$CPU0" "until=$CPUS" work=200 2>&1 | cat >piped
    contains piped "^affshim: masks asked for 1000; thread [0-9]+ gets CPUs $CPUS: the job does not have"
    contains piped "^affshim: thread [0-9]+ of process [0-9]+ gets CPUs $CPUS: unpin: "
    start_under unpin AFFSHIM_VERBOSE=1 "$masks" "set=$CPU0" busy=stop 2>file
    wait_for eval "moves | json_holds - 'any(.pid == $!)'"
    touch stop
    wait_for contains file "gets CPUs $CPUS: unpin: "
}
check "verbose prints the shim's rewrites and the monitor's" verbose_prints_rewrites

check "AFFSHIM_CPUS narrows the job" prints "real $CPU1 real $CPU1" AFFSHIM_CPUS="$CPU1" "$masks" real exec "$masks" real

all_undoes_binding() {
    shim AFFSHIM_CPUS=all taskset -c "$CPU0" "$masks" real >out
    [[ $(<out) =~ [-,] ]] || fail "still bound: $(<out)"
    shim AFFSHIM_CPUS=all AFFSHIM_DRY_RUN=1 taskset -c "$CPU0" "$masks" real >out
    is "$(<out)" "real $CPU0"
}
check "AFFSHIM_CPUS=all undoes a launcher's binding" all_undoes_binding

missing_cpus_are_named() {
    prints "real $CPU1" AFFSHIM_CPUS="$CPU1,5000-5001" "$masks" exec "$masks" real 2>error
    contains error "AFFSHIM_CPUS names CPUs 5000-5001, outside this job's cpuset"
    is "$(wc -l <error)" 1
    prints "real $CPUS" AFFSHIM_CPUS=5000 "$masks" real 2>error
    contains error "CPU 5000, .*ignoring it"
}
check "CPUs outside the cpuset are named once" missing_cpus_are_named

finish
