#!/usr/bin/env bash
# Findings on locks and shared variables, each with a twin that must not raise it. The jobs are
# sketched, so nothing here depends on the machine or needs a second try.
source "$(dirname "$0")/lib/tap.sh"
source "$ROOT/tests/lib/sketch.sh"

GOMP=libgomp.so.1
PYTHON='process command="python train.py" loads=python3.12'
MAIN='train.py:<module>'

python_lock() {
    local waiter=('thread at=train.py:27' 'sleep on=lock lock=1 stack=train.py:store@15')
    sketch 'host cpus=4' "$PYTHON" "sleep on=lock stack=\"$MAIN@28 concurrent/futures/_base.py:result\"" \
        'thread at=train.py:27' 'run stack="train.py:store@16 libz.so.1:deflate"' \
        "${waiter[@]}" "${waiter[@]}" "${waiter[@]}"
    only_problems lock-contention
    has lock-contention '[.places[].at] == ["train.py:16", "train.py:15"] and .speedup == 4'
    says '4 threads took turns on a lock.*waited for it at train.py:15.*train.py:16 \(store, inside deflate'
    never_says 'ran alone|does not spread'
}

# locked_out FRAME: one of a pool's two threads sleeps there, inside its task.
locked_out() {
    local task='concurrent/futures/thread.py:_worker train.py:export@17'
    sketch host "$PYTHON" "sleep on=lock stack=\"$MAIN@23 concurrent/futures/_base.py:result\"" \
        'thread at=train.py:23' "run stack=\"$task $1 train.py:key@13 libcrypto.so.3:PBKDF2\"" \
        'thread at=train.py:23' "sleep on=lock lock=1 stack=\"$task $1\""
}

lock_in_a_library() {
    locked_out lib/functools.py:__get__
    only_problems lock-contention
    says 'cached_property has one lock'
    locked_out 'lib/functools.py:__get__ train.py:key@12'
    only_problems lock-contention
    never_says cached_property
    locked_out cachetools/keys.py:wrapper
    lacks_findings imbalance
}

lock_around_a_queue() {
    local line=solver:worker@solver.rs:57
    sketch host process 'run stack=solver:parse@solver.rs:25' "$(on_cpus 1 2 'thread by=solver' \
        "sleep on=lock part=50 stack=\"$line libc.so.6:pthread_mutex_lock\"" \
        "sleep on=lock part=20 stack=\"$line libc.so.6:pthread_cond_wait\"" \
        'run cpu=1 load=30 stack=solver:compress@solver.rs:37')"
    lacks_findings lock-contention
}

java_sleeps_under_a_lock() {
    sketch host process 'sleep on=lock' "$(on_cpus 1 4 'thread by=libjvm.so' 'run load=12 in=jit stack=jit' \
        'sleep on=lock part=75 stack="jit libjvm.so:ObjectMonitor::enter libc.so.6:pthread_cond_wait"' \
        'sleep on=lock part=13 stack="jit libjvm.so:JVM_Sleep libc.so.6:pthread_cond_timedwait"')"
    only_problems lock-contention
}

java_compiles_meanwhile() {
    sketch 'host cpus=4' process 'sleep on=lock' "$(on_cpus 0 1 'thread by=libjvm.so' 'run cpu=% load=50 in=jit stack=jit' \
        'sleep on=lock part=50 stack="jit libjvm.so:ObjectMonitor::enter libc.so.6:pthread_cond_wait"')" \
        'thread by=libjvm.so' 'run cpu=2 load=20 in=libjvm.so stack=libjvm.so:CompileBroker::invoke_compiler_on_method'
    has lock-contention '.summary == "2 threads took turns on a lock"'
}

java_threads_of_its_own() {
    sketch host 'process loads=libjvm.so' 'sleep on=lock' \
        "$(on_cpus 0 1 'thread by=libjvm.so' 'run cpu=% load=50 wait=50 in=jit stack=jit' \
            'thread by=libjvm.so' 'run cpu=% load=50 wait=50 in=jit stack=jit')"
    never_says ActiveProcessorCount
}

idle_pool_is_no_lock() {
    local idle=('thread at=train.py:27' 'sleep on=lock lock=1 stack="concurrent/futures/thread.py:_worker"')
    sketch 'host cpus=4' "$PYTHON" "run stack=$MAIN@30" "${idle[@]}" "${idle[@]}" "${idle[@]}"
    is_healthy lock-contention
    json_is report.json .limit serial
}

lock_of_a_queue() {
    sketch host process 'sleep on=lock' "$(on_cpus 0 1 'thread by=solver' \
        'run cpu=% load=55 spin=100 stack="solver:take@solver.c:27 libc.so.6:pthread_mutex_lock"' \
        'run cpu=% load=25 stack="solver:put@solver.c:54 libc.so.6:pthread_cond_signal"' \
        'run cpu=% load=20 stack=solver:update@solver.c:20')"
    first_is problem lock-contention '.fix.text | test("in batches")'
}

critical_section() {
    local region='solver:main._omp_fn.0@solver.c:19'
    sketch host "process loads=$GOMP" "run in=$GOMP stack=\"$region $GOMP:GOMP_critical_start\"" \
        "thread by=$GOMP" "run cpu=1 in=$GOMP stack=\"$region $GOMP:GOMP_critical_start\""
    only_problems lock-contention
    has lock-contention '.places[0].at == "solver.c:19" and (.fix.text | test("reduction"))'
    sketch host "process loads=$GOMP" "run stack=$region" "thread by=$GOMP" "run cpu=1 stack=$region"
    json_is report.json '[.verdict, .limit]' '["healthy",null]'
}

last_to_get_the_lock() {
    local work='stack="solver:worker@solver.c:4 solver:step@solver.c:2"'
    local waits='stack="solver:worker@solver.c:4 libc.so.6:pthread_mutex_lock"'
    sketch host process 'sleep on=lock' 'thread by=solver' "run to=3 $work" 'sleep on=lock from=3' \
        'thread by=solver' "sleep on=lock to=3 $waits" "run cpu=1 from=3 $work"
    first_is problem lock-contention
    lacks_findings serial
}

kernel_beside_spinning() {
    local blas=libopenblas.so.0
    sketch host "process loads=$blas" "run load=60 spin=100 seen_spin=60 in=$blas stack=$blas:blas_thread_server" \
        "run load=40 stack=\"solver:main@solver.c:12 $blas:dgemm_kernel\""
    afftrace where --json n1.trace | json_is - '.places[] | select(.at == "solver.c:12").spin_s' 0
}

work_beside_a_lock() {
    local region='solver:main._omp_fn.0@solver.c'
    sketch host "process loads=$GOMP" "run load=80 spin=100 seen_spin=30 in=$GOMP stack=\"$region:13 $GOMP:GOMP_critical_start\"" \
        "run load=20 stack=$region:12"
    afftrace where --json n1.trace | json_is - '.places[] | select(.at == "solver.c:12").spin_s' 0
}

one_is_always_first() {
    local work='load=50 stack=solver:body@solver.c:32'
    local wait='sleep on=lock part=50 stack="solver:body@solver.c:30 libc.so.6:pthread_mutex_lock"'
    sketch host "process loads=$GOMP" "run $work" "thread by=$GOMP" "$wait" "run cpu=1 $work"
    only_problems lock-contention
    sketch host "process loads=$GOMP" "$wait" "run $work" "thread by=$GOMP" "run cpu=1 $work"
    only_problems lock-contention
    sketch host "process loads=$GOMP" "run ${work/body/other}" "thread by=$GOMP" "$wait" "run cpu=1 $work"
    lacks_findings lock-contention
}

# turns SLEEPS [FRAMES]: how often the thread that started the other two wakes, and where they park.
turns() {
    sketch host process "run load=1 sleeps=$1" "$(on_cpus 0 1 'thread by=libjvm.so' 'run cpu=% load=50 in=jit stack=jit' \
        "sleep on=lock part=50 stack=\"${2:-jit} libjvm.so:Unsafe_Park libc.so.6:pthread_cond_wait\"")"
}

unseen_lock() {
    turns 0
    only_problems lock-contention
    has lock-contention '.cause.text | test("likely")'
    turns 100
    lacks_findings lock-contention
}

waits_for_tasks() {
    local package=Java:java.util.concurrent wait
    for wait in ForkJoinPool.runWorker ForkJoinTask.{awaitDone,externalAwaitDone} \
        ThreadPoolExecutor.getTask FutureTask.awaitDone CompletableFuture.waitingGet; do
        turns 0 "$package.$wait"
        lacks_findings lock-contention
    done
    turns 0 librayon.so:rayon_core::sleep::Sleep::sleep
    lacks_findings lock-contention
    turns 0 "$package.ForkJoinPool.runWorker solver:task@solver.c:9"
    only_problems lock-contention
}

# counting LOAD VARIABLE VARIABLE: that part of each thread's time goes to updating its variable.
counting() {
    local update='stack="solver:count@solver.c:6 solver:[atomic]"' rest="load=$((100 - $1)) stack=solver:count@solver.c:5"
    sketch host process 'sleep on=lock' 'thread by=solver' "run load=$1 lock=$2 $update" "run $rest" \
        'thread by=solver' "run cpu=1 load=$1 lock=$3 $update" "run cpu=1 $rest"
}

shared_counter() {
    counting 80 64 64
    first_is problem lock-contention '.places[0].at == "solver.c:6" and (.fix.text | test("reduction"))'
    counting 80 64 72
    first_is note lock-contention '.cause.text | test("false sharing")'
    counting 80 64 128
    lacks_findings lock-contention
    counting 20 64 64
    lacks_findings lock-contention
}

shared_line() {
    local update='stack="solver:sum@solver.c:6 solver:[shared_cache_line]"'
    sketch host process 'sleep on=lock' 'thread by=solver' "run lock=64 $update" 'thread by=solver' "run cpu=1 lock=72 $update"
    first_is note lock-contention '.summary | test("likely took turns on a shared cache line")'
}

free_locks() {
    sketch host process 'sleep on=lock' "$(on_cpus 0 1 'thread by=solver' \
        'run cpu=% load=80 stack="solver:add@solver.c:26 libc.so.6:pthread_mutex_lock"' \
        'run cpu=% load=20 stack=solver:add@solver.c:27')"
    first_is problem lock-contention '.summary | test("taking and releasing locks")'
    never_says 'took turns|only one at a time'
}

polling_under_a_lock() {
    sketch host process 'run stack=solver:search@solver.c:29' 'thread by=solver' \
        'run cpu=1 stack="solver:draw@solver.c:14 libc.so.6:pthread_mutex_lock"'
    first_is note spin-wait '.places[0].at == "solver.c:14" and (.summary | test("likely polling"))'
}

check "a library's lock is not taken for uneven work" lock_in_a_library
check 'threads that take turns on a Python lock' python_lock
check 'an idle pool waits on no lock' idle_pool_is_no_lock
check 'nor do workers that queue for an empty channel' lock_around_a_queue
check 'a Java thread that sleeps while it holds a monitor' java_sleeps_under_a_lock
check "a JVM's compiler is not among those that take turns" java_compiles_meanwhile
check "more threads than the host has CPUs are not the JVM's choice" java_threads_of_its_own
check "a queue's lock" lock_of_a_queue
check 'a critical section in every iteration' critical_section
check "a lock's spinning is not charged to the work beside it" work_beside_a_lock
check 'the thread that gets the lock last is no serial stage' last_to_get_the_lock
check "nor is a pool's to its arithmetic" kernel_beside_spinning
check 'one of a team always gets the lock first' one_is_always_first
check 'threads take turns, though no stack shows a lock' unseen_lock
check 'but not if they wait for a task or its result' waits_for_tasks
check 'threads that all update atomically' shared_counter
check 'threads that store to one cache line' shared_line
check 'locks that nobody waits for are not said to be fought over' free_locks
check 'a thread that takes a lock over and over, alone' polling_under_a_lock
finish
