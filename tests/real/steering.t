#!/usr/bin/env bash
# `auto` lowers counts and spinning while threads queue, and restores them. Each job works until it
# has seen what is expected, so a busy machine only delays it. `make bench` has the speeds.
source "$(dirname "$0")/../lib/tap.sh"
source "$ROOT/tests/lib/affinity.sh"
source "$ROOT/tests/lib/judge.sh"
source "$ROOT/tests/lib/levers.sh"
needs two_cpus gcc env:torch env:tensorflow

AUTO=(shim AFFSHIM_POLICY=auto)
export BLAS=$OPENBLAS

last_worker_gets_it_back() {
    "${AUTO[@]}" "$POOLS" forks=1 [ count=1 gemm=seen ] forks=1 [ count=1 touch=seen count=2 gemm=50 ]
    changes | json_holds - 'any(.requested == 2 and .applied == 1 and (.reason | test("queued.*(waited|at work)")))
        and any(.requested == 1 and .applied == 2)'
    afftrace report >out
    contains out '^POLICY +set [0-9]+ thread counts'
    contains out '[0-9] x auto: .*threads (would have )?queued'
}
check "workers' counts fall, the last gets its own back, and the report says so" last_worker_gets_it_back

# A worker that comes later meets the other's team. A machine that is busy may keep that from running.
yields() {
    "${AUTO[@]}" "$POOLS" forks=1 [ gemm=20 touch=begun gemm=stop ] \
        forks=1 [ idle=begun gemm=200 touch=stop team=yes ]
    changes | json_holds - 'any(.applied == 1 and (.reason | test("would have queued.*threads at work")))'
}
check "a call that would meet another worker's team starts on one thread" yields

yield_lapses() {
    start_under auto "$POOLS" forks=1 [ idle=go gemm=stop ] forks=1 [ idle=go count=1 count=2 touch=whole ] idle=stop
    wait_for monitor_pid
    kill -STOP "$(monitor_pid)"
    defer kill -CONT "$(monitor_pid)"
    touch go
    wait_for test -f whole
    changes | json_holds - 'any(.applied == 2 and (.reason | test("did not take the count over")))'
}
check "that lapses where the monitor does not answer" yield_lapses

# The monitor is stopped, so it is the worker that must notice.
crowd_leaves() {
    start_under auto "$POOLS" forks=1 [ idle=go gemm=20 touch=begun gemm=left ] \
        forks=1 [ idle=begun count=1 touch=left count=2 touch=whole ] idle=stop
    wait_for monitor_pid
    kill -STOP "$(monitor_pid)"
    defer kill -CONT "$(monitor_pid)"
    touch go
    wait_for test -f whole
    changes | json_holds - 'any(.applied == 2 and (.reason | test("room again")))'
}
check "and ends at once when the other leaves" crowd_leaves

# A program may count on that, to pin the threads or to give them its signal mask.
limit_after_yield() {
    "${AUTO[@]}" "$POOLS" forks=1 [ gemm=20 touch=begun gemm=stop ] \
        forks=1 [ idle=begun gemm=1 has_pool limit touch=stop team=yes ]
    changes | json_holds - 'any(.reason | test("would have queued"))'
}
check "a first call starts the pool though it yields, so the worker may then limit its memory" limit_after_yield

pool_cannot_be_started() {
    perl -0777 -pe 's/gotoblas_pthread/gotoblas_renamed/g' "$OPENBLAS" >libopenblas.so.0
    LD_LIBRARY_PATH=$(dirname "$OPENBLAS") BLAS=$PWD/libopenblas.so.0 "${AUTO[@]}" "$POOLS" \
        forks=1 [ gemm=20 touch=begun gemm=stop ] forks=1 [ idle=begun gemm=1 has_pool touch=stop ]
}
check "it does not yield where the library has no call to start its pool" pool_cannot_be_started

long_call_beside_one() {
    "${AUTO[@]}" "$POOLS" forks=1 [ gemm=20 touch=begun gemm=stop ] \
        forks=1 [ idle=begun size=900 team touch=stop ] >out
    is "$(<out)" "team yes"
}
check "a longer call does not yield to so few" long_call_beside_one

never_yields() {
    "${AUTO[@]}" "$POOLS" "$@"
    changes | json_is - 'map(select(.reason | test("would have queued")))' '[]'
}
check "a worker that follows another does not yield" \
    never_yields gemm=50 forks=1 [ gemm=50 ] join forks=1 [ gemm=50 ] join
check "nor one beside niced ones" never_yields forks=3 [ nice=10 busy=stop ] busy=1000 gemm=200 touch=stop
BLAS=$DEBIAN_OPENBLAS check "nor one whose BLAS makes way as it spins" never_yields forks=3 [ gemm=200 ]
BLAS=$MKL check "nor one on MKL" never_yields forks=3 [ gemm=200 ]
check "nor one that has set its own count" never_yields forks=3 [ set=1 gemm=200 ]

through_a_shell() {
    "${AUTO[@]}" sh -c "$POOLS count=1 touch=a gemm=b & sh -c '$POOLS count=1 touch=b gemm=a; true'; wait \$!"
}
check "whatever their kinship" through_a_shell

callers() {
    pools_on "$ENVS/torch/lib/libomp.so"
    start_under auto BLAS="$1" ./pools threads=2 [ gemm=seen ] join team=yes touch=whole idle=stop
    await_change '.kind == "set_threads" and .applied == 1 and (.reason | test("queued.*waited"))'
    touch seen
    wait_for test -f whole
}
check "threads that each call OpenBLAS" callers "$OPENBLAS"
check "threads that each call MKL" callers "$MKL"

team_calls() {
    start_under auto OMP_PROC_BIND="$1" "$POOLS" each=seen team=yes touch=whole idle=stop
    await_change '.kind == "set_threads" and .applied == 1'
    touch seen
    wait_for test -f whole
}
check "an OpenMP team whose threads each call OpenBLAS" team_calls false
check "also one that is bound" team_calls true

two_runtimes() {
    start_under "$1" "$POOLS" both=seen sleeps=no touch=whole idle=stop
    await_change '.kind == "set_spin" and .value == "short"'
    touch seen
    wait_for test -f whole
    await_change '.kind == "set_spin" and .value == "normal"'
}
check "two runtimes stop spinning against each other, until one is done" two_runtimes auto

independent_jobs() {
    "${AUTO[@]}" "$POOLS" sleeps=yes touch=a loop=b &
    "${AUTO[@]}" "$POOLS" sleeps=yes touch=b loop=a
    wait "$!"
    changes | json_holds - 'any(.value == "short" and (.reason | test("other programs")))'
}
check "independent OpenMP jobs both spin less" independent_jobs

beside_background_threads() {
    "${AUTO[@]}" "$POOLS" threads=2 [ "nice=$1" busy=stop ] loop=40000 touch=stop
    changes | json_is - 'map(select(.reason | test("the job.s threads queued")))' '[]'
}
check "threads at nice 19 are no reason to spin less" beside_background_threads 19
check "nor are threads at nice 5" beside_background_threads 5

# A team that has just worked still counts as in use.
between_epochs() {
    local epoch=(loop=20000 threads=4 '[' busy=1500 ']' join)
    "${AUTO[@]}" "$POOLS" "${epoch[@]}" "${epoch[@]}"
    changes | json_is - 'map(select(.reason | test("the job.s threads queued")))' '[]'
}
check "nor threads that queue while OpenMP sleeps" between_epochs

# They are sampled while the main thread does something else.
beside_pollers() {
    "$@" "${AUTO[@]}" "$POOLS" threads=2 [ poll=stop ] busy=6000 size=400 gemm=300 touch=stop
    changes | json_is - 'map(select(.reason | test("the job.s threads queued")))' '[]'
}
check "threads that poll and yield are no reason to lower a count" beside_pollers

former_callers_poll() {
    "${AUTO[@]}" "$POOLS" forks=2 [ gemm=1 poll=stop ] busy=12000 size=400 gemm=300 touch=stop
    changes | json_is - 'map(select(.t > 0.6 and (.reason | test("the job.s threads queued"))))' '[]'
}
check "nor workers that do so after a call of their own" former_callers_poll
check "nor where perf events are denied" beside_pollers "$PROGRAMS/forbid_perf" deny

repeatable() {
    start_under repeatable "$POOLS" forks=2 [ both=stop ]
    await_change '.kind == "set_spin"'
    changes | json_is - 'map(.kind) | unique' '["set_spin"]'
}
check "repeatable changes spinning, and no count" repeatable

dry_run() {
    start_under auto AFFSHIM_DRY_RUN=1 "$POOLS" forks=2 [ gemm=seen team=yes touch=whole gemm=stop ]
    await_change '.applied == 1 and .dry_run'
    touch seen
    wait_for test -f whole
}
check "a dry run records the changes, and makes none" dry_run

# advice_is WANT [VARIABLE=VALUE...] WORD...: whether the report on that job recommends the policy.
advice_is() {
    rm -f stop
    sleep 1.5 && touch stop &
    record "${@:2}"
    has oversubscribed "(.fix.text | test(\"AFFSHIM_POLICY=auto\")) == $1"
}
check "the report recommends auto for workers' pools" advice_is true "$POOLS" forks=2 [ size=400 gemm=stop ]
check "but not where the user has chosen how to wait" advice_is false GOMP_SPINCOUNT=300000 "$POOLS" forks=2 [ loop=stop ]

writes_are_denied() {
    needs root
    as_user env -u BLAS "${AUTO[@]}" "$POOLS" forks=2 [ undumpable loop=stop ] &
    wait_for eval 'afftrace report --json | json_holds - "any(.notices[]; test(\"may not write\"))"'
    touch stop
    wait "$!"
    changes | json_is - . '[]'
}
check "where the monitor may not write the job's memory, a notice says so" writes_are_denied

monitor_dies() {
    start_under auto "$POOLS" forks=1 [ gemm=stop ] count=1 touch=lowered gemm=killed count=2 touch=whole
    wait_for test -f lowered
    kill -KILL "$(monitor_pid)"
    touch killed
    wait_for test -f whole
}
check "counts return when the monitor dies" monitor_dies

finish
