#!/usr/bin/env bash
# A cause comes from the code that is hot, and a report claims no more than its trace shows. The
# jobs are sketched, so nothing here depends on the machine or needs a second try.
source "$(dirname "$0")/lib/tap.sh"
source "$ROOT/tests/lib/sketch.sh"

GOMP=libgomp.so.1
BLAS=libopenblas.so
PYTHON=libpython3.so
MAIN='job.py:<module>'
UNPROVEN='no setting helps|will not help|is to blame|none is needed|does not spread'

# python LIBRARIES [VARIABLES]: the line of a process that runs job.py.
python() {
    echo "process command=\"python3 job.py\" loads=\"$PYTHON $1\" env=\"${2:-}\""
}

# limit_is ID PLACE [FILTER]
limit_is() {
    json_is report.json '"\(.limit) \(.findings[0].places[0].at)"' "$1 $2"
    has "$1" "${3:-true}"
    never_says "$UNPROVEN"
}

hot_not_loaded() {
    local loaded=("$(python "$BLAS libtorch_cpu.so libllvmlite.so $GOMP")" "thread by=$BLAS" 'thread by=solver')
    sketch host "${loaded[0]}" "run in=$PYTHON stack=\"$MAIN@7\"" "${loaded[1]}"
    limit_is serial job.py:7 '.cause.text | test("Python code")'
    never_says 'OpenBLAS|PyTorch|prange'
    sketch host "${loaded[0]}" "run in=jit stack=\"$MAIN@9 _dispatcher.cpython.so:Dispatcher_call jit\""
    limit_is serial job.py:9 '(.cause.text | test("never started a pool")) and (.fix.text | test("parallel=True"))'
    sketch host "${loaded[0]}" "run in=_tree.so stack=\"$MAIN@3 joblib/parallel.py:_get_sequential_output _tree.so:build\""
    limit_is serial job.py:3 '.fix.text | test("n_jobs")'
    sketch host "process command=R loads=$BLAS" 'run in=libR.so stack="libR.so:Rf_eval"' "${loaded[1]}"
    has serial '.fix.text | test("mclapply")'
    never_says OpenBLAS
}

small_operations() {
    sketch host "$(python "libtorch_cpu.so $GOMP")" "run in=$PYTHON stack=\"$MAIN@5 torch/optim/sgd.py:step\"" \
        "thread by=$GOMP" "run cpu=1 spin=100 in=$GOMP stack=$GOMP:wait"
    limit_is serial job.py:5 '.fix.text | test("larger batches")'
    says '1 CPU only spun or idled'
    lacks_findings spin-wait
}

no_stacks() {
    sketch 'host perf=0' "$(python "$BLAS")" run "thread by=$BLAS"
    first_is note serial '.cause.text | test("the trace does not show")'
    never_says "OpenBLAS|$UNPROVEN"
}

serial_stretch() {
    local region="stack=\"solver:main@solver.c:9 $GOMP:GOMP_parallel solver:main._omp_fn.0@solver.c:12\""
    local team=("thread by=$GOMP" "run cpu=1 $region to=1.5" "run cpu=1 $region from=3.5")
    sketch 'host seconds=5' "process loads=$GOMP" "run $region to=1.5" \
        'run stack=solver:sort@solver.c:30 from=1.5 to=3.5' "run $region from=3.5" "${team[@]}"
    limit_is serial solver.c:30 '.summary | test("part of the work")'
    # The same, with stretches far shorter than a step.
    sketch 'host cpus=4' "process loads=$GOMP" "run load=40 $region" 'run load=60 stack=solver:sort@solver.c:30' \
        "$(on_cpus 1 3 "thread by=$GOMP" "run cpu=% load=40 $region")"
    limit_is serial solver.c:30
    says 'worked alone for about 2.4 s'
    sketch host "process loads=$GOMP" "run $region" "thread by=$GOMP" "run cpu=1 $region"
    is_healthy serial underused
}

# piped LOAD: a consumer has that load, and else waits for the main thread's items.
piped() {
    sketch host process 'run stack=solver:encode@solver.c:24' 'thread by=solver' \
        "run cpu=1 load=$1 stack=solver:pack@solver.c:30" \
        'sleep on=lock part=95 stack="solver:pack@solver.c:28 libc.so.6:pthread_cond_wait"'
}

slowest_stage() {
    piped 5
    first_is note serial '.cause.text | test("waited on a queue at solver.c:28.*slowest stage")'
    piped 0
    never_says pipeline
}

one_after_another() {
    local at lines=()
    for at in 0 1 2 3; do
        lines+=("thread by=solver from=$at" "run stack=solver:task$at@solver.c:2$at from=$at to=$((at + 1))")
    done
    sketch host process 'sleep on=lock stack="solver:main@solver.c:8 libc.so.6:pthread_join"' "${lines[@]}"
    first_is note serial '(.cause.text | test("one thread had work at a time.*solver.c:8")) and (.fix.text | test("before waiting"))'
    never_says 'worked alone'
    sketch host process 'sleep on=lock' "$(on_cpus 0 1 'thread by=solver' 'run load=50 cpu=% stack=solver:task%')"
    first_is note serial '.cause.text | test("the trace does not show")'
    never_says 'before waiting'
}

pool_of_one() {
    sketch host process 'sleep on=lock stack="solver:main@solver.c:8 libc.so.6:pthread_join"' \
        'thread by=solver' 'run stack=solver:worker@solver.c:20'
    limit_is serial solver.c:20 '.cause.text | test("only that one thread")'
    never_says 'before waiting'
    sketch host "$(python '')" "sleep on=lock stack=\"$MAIN@24 multiprocessing/pool.py:get\"" \
        'process at=job.py:23' "run in=$PYTHON stack=job.py:simulate@14"
    limit_is serial job.py:14 '.cause.text | test("only that one process")'
}

go_yields() {
    sketch host process 'run load=20 stack="solver:runtime.goexit solver:main.collect@crawl.go:34 solver:runtime.Gosched"' \
        'run load=60 stack="solver:runtime.newproc solver:runtime.mcall solver:runtime.gosched_m"' \
        'run load=20 stack=solver:runtime.nanotime1' 'thread by=solver' 'sleep on=timer'
    first_is note spin-wait '.cause.text | test("crawl.go:34")'
    never_says newproc
}

# products PERCENT [VARIABLE]: that part of the time goes to large products, and the rest to Python.
products() {
    sketch 'host seconds=10' "$(python "$BLAS" "${2:-}")" \
        "run load=$1 in=$BLAS stack=\"$MAIN@4 $BLAS:dgemm_kernel\"" "run load=$((100 - $1)) in=$PYTHON stack=\"$MAIN@5\""
}

capped_part() {
    products 60 OMP_NUM_THREADS=1
    limit_is capped job.py:4 '.severity == "problem" and .fix.env == {OMP_NUM_THREADS: null} and (.speedup - 1 / 0.7 | fabs) < 0.02'
    products 5 OMP_NUM_THREADS=1
    limit_is serial job.py:5
    has capped '.severity == "note" and .places[0].at == "job.py:4"'
    products 60
    lacks_findings capped
}

capped_region() {
    local process="process loads=$GOMP env=OMP_NUM_THREADS=1"
    sketch host "$process" "run stack=\"solver:main@solver.c:9 $GOMP:GOMP_parallel solver:main._omp_fn.0@solver.c:12\""
    limit_is capped solver.c:12 '.severity == "problem"'
    sketch host "$process" 'run stack=solver:main@solver.c:20'
    limit_is serial solver.c:20 '.cause.text | test("in no OpenMP region")'
    lacks_findings capped
}

capped_by_a_switch() {
    local off='setenv name=TOKENIZERS_PARALLELISM value=False at=job.py:2'
    sketch host "$(python "$BLAS")" "$off" "run in=tokenizers.abi3.so stack=\"$MAIN@6 tokenizers.abi3.so:encode_batch\""
    limit_is capped job.py:6 '.cause.python == "job.py:2" and (.fix.text | test("TOKENIZERS_PARALLELISM to true"))'
    sketch host "$(python "$BLAS")" "$off" "run in=$PYTHON stack=\"$MAIN@6\""
    lacks_findings capped
}

callers() {
    local call="in=$BLAS stack=\"job.py:task@8 $BLAS:dgesv\""
    sketch host "$(python "$BLAS")" "thread by=$BLAS" "run load=66 wait=34 spin=60 in=$BLAS" \
        "thread by=$PYTHON" "run load=66 wait=34 cpu=1 $call" "thread by=$PYTHON" "run load=34 wait=34 $call" "run load=32 cpu=1 $call"
    limit_is oversubscribed job.py:8 '.severity == "problem" and .fix.env == {OPENBLAS_NUM_THREADS: "1"}'
    sketch host "$(python "$BLAS" OPENBLAS_NUM_THREADS=1)" "thread by=$PYTHON" "run $call" "thread by=$PYTHON" "run cpu=1 $call"
    is_healthy oversubscribed capped
}

parents_pool_spins_at_first() {
    local blas=libopenblas.so.0 run='run cpu=% load=50 wait=50 spin=70 in=libopenblas.so.0'
    sketch host "process command=python loads=$blas" 'sleep on=lock' \
        "thread by=$blas" "run to=0.2 load=50 wait=50 spin=100 in=$blas" \
        "$(on_cpus 0 1 process "$run" "thread by=$blas" "$run")"
    has oversubscribed '.cause.text | startswith("each of 2 workers")'
}

blas_spins_as_it_loads() {
    local busy='cpu=% load=50 wait=50 spin=70'
    sketch host 'process command=python' 'sleep on=lock' \
        "$(on_cpus 0 1 "process loads=\"$BLAS $GOMP\"" "run $busy" "thread by=$BLAS" "run to=1 $busy in=$BLAS" \
            "thread by=$GOMP from=1" "run from=1 to=3 $busy in=$GOMP")" \
        "$(on_cpus 0 0 "process loads=$BLAS to=1" "run to=1 $busy" "thread by=$BLAS" "run to=1 $busy in=$BLAS")"
    has oversubscribed '(.cause.text | test("OpenMP")) and (.fix.env | has("OMP_NUM_THREADS"))'
}

team_calls_blas() {
    local call="in=$BLAS stack=\"solver:main._omp_fn.0@solver.c:8 $BLAS:dgemm\""
    sketch host "process loads=\"$BLAS $GOMP\"" "run load=66 wait=34 $call" "thread by=$GOMP" "run load=66 wait=34 cpu=1 $call" \
        "thread by=$BLAS" "run load=34 wait=34 spin=80 in=$BLAS" "run load=32 cpu=1 spin=80 in=$BLAS"
    only_problems oversubscribed
    has oversubscribed '.fix.env == {OPENBLAS_NUM_THREADS: "1"}'
}

pool_in_a_cpuset() {
    local onnx=libonnxruntime.so
    local run="run load=50 wait=50 in=$onnx"
    sketch 'host cpuset=0' "$(python "$onnx")" "$run stack=\"$MAIN@9 $onnx:Run\"" "thread by=$onnx" "$run stack=$onnx:Loop"
    limit_is oversubscribed job.py:9 '.severity == "problem" and (.fix.text | test("intra_op_num_threads"))'
    sketch 'host cpuset=0' "$(python "$onnx")" "run in=$onnx"
    is_healthy oversubscribed
}

own_pool_under_a_quota() {
    local run='run load=25 wait=75 spin=60'
    sketch 'host cpus=4 quota=1 frozen=300' "$(python '')" "$(on_cpus 0 3 "thread by=$PYTHON at=job.py:11" "$run cpu=%")"
    first_is problem throttled '.fix.text | test("the pool that starts at job.py:11 from 4 to 1 thread")'
    sketch 'host cpus=4 quota=0.5 frozen=50' process 'run load=50 wait=50'
    first_is problem throttled '.fix.text | startswith("raise the CPU limit")'
}

polling() {
    local ask="run load=60 in=$PYTHON stack=\"job.py:serve@4 multiprocessing/queues.py:empty\""
    local worker=('process at=job.py:9' "$ask cpu=%" "run load=40 in=$PYTHON stack=job.py:serve@5 cpu=%")
    sketch 'host cpus=48' "$(python '')" 'sleep on=timer' "$(on_cpus 0 1 "${worker[@]}")"
    limit_is spin-wait job.py:4 '.fix.text | test("blocking wait")'
    lacks_findings input-bound underused
    json_holds report.json '.ledger.work_s < 0.1'
    # A loop that looks at its queue between pieces of work.
    sketch host "$(python '')" "${ask/60/10}" "run load=90 in=$PYTHON stack=job.py:serve@5"
    lacks_findings spin-wait
}

gil() {
    local thread=("thread by=$PYTHON at=job.py:9" "run load=50 in=$PYTHON stack=job.py:count@3 sleeps=5000")
    local main=("$(python '')" "sleep on=lock stack=\"$MAIN@10 threading/threading.py:join\"")
    local wait='sleep part=50 stack=job.py:count@3'
    sketch host "${main[@]}" "${thread[@]}" "$wait on=gil" "${thread[@]}" "$wait on=gil"
    limit_is gil job.py:3 '.evidence | test("1.0 of them waited for the GIL")'
    sketch host "${main[@]}" "${thread[@]/5000/200}" "$wait on=socket" "${thread[@]/5000/200}" "$wait on=socket"
    lacks_findings gil
}

gil_in_callbacks() {
    local callback='stack="polars/expr/expr.py:_wrap job.py:drawdown@13"'
    local thread=("thread by=polars.abi3.so at=job.py:26" "run load=50 in=$PYTHON $callback sleeps=100" "sleep part=50 on=gil $callback")
    sketch host "$(python polars.abi3.so)" "sleep on=lock stack=\"$MAIN@26 polars.abi3.so:collect\"" "${thread[@]}" "${thread[@]}"
    limit_is gil job.py:13 '.fix.text | test("own expressions")'
}

count_from_the_code() {
    local region="stack=\"$MAIN@15 lib_lightgbm.so:train\" load=16 wait=84 spin=50"
    sketch host "$(python "$GOMP")" "run $region" "$(on_cpus 1 11 "thread by=$GOMP" "run cpu=1 $region")"
    has oversubscribed '.fix.text | test("num_threads") and (test("OMP_NUM_THREADS|auto") | not)'
}

never_healthy_while_idle() {
    sketch 'host cpus=48' process run
    json_is report.json '[.verdict, .limit]' '["healthy","serial"]'
    sketch 'host cpus=48' "$(on_cpus 1 47 'foreign cpu=%')" process run
    says 'LIMITED.*47 CPUs were left to other programs'
    sketch 'host cpus=48' process "$(on_cpus 0 3 'thread by=solver' 'run cpu=% stack=solver:work@solver.c:5')"
    limit_is underused solver.c:5 '.evidence | test("only 4 threads worked flat out")'
    sketch 'host cpus=48' process 'run load=50' 'sleep on=pipe part=50'
    json_is report.json .limit underused
    never_says HEALTHY
    afftrace suggest "$TRACE" | lacks - 'nothing (to suggest|needs to change)'
    sketch 'host cpus=48 smt=2' process "$(on_cpus 0 23 'thread by=solver' 'run cpu=%')"
    json_is report.json .limit null
    says 'HEALTHY.*Busy CPUs do not prove useful work'
}

spinning_blas_has_a_fix() {
    local pool
    pool="$(on_cpus 0 1 "thread by=$1" "run load=65 wait=35 spin=100 in=$1 cpu=%")"
    sketch host "process loads=$1" 'run load=35 wait=65' "$pool"
    first_is problem spin-wait ".fix.env == {$2: \"1\"}"
}

named_by_its_script() {
    sketch host 'process command="julia -t 2 --depwarn error solve.jl"' run
    json_is report.json .name solve.jl
    sketch host 'process command="julia -t 2"' run
    json_is report.json .name julia
}

check "a program's name is never an option's value" named_by_its_script
check "serial: the cause is the hot code's, and not that of a loaded library" hot_not_loaded
check "serial: small operations, beside a pool that only spins" small_operations
check "serial: without samples of the code, no cause is claimed" no_stacks
check "serial: a stretch between parallel ones, long or short" serial_stretch
check "serial: threads that run one after another are not one thread" one_after_another
check "serial: the slowest stage of a pipeline" slowest_stage
check "serial: a pool of one thread is not told to wait later" pool_of_one
check "capped: the part that a count holds back, however small" capped_part
check "capped: an OpenMP region, but not the code outside it" capped_region
check "capped: a switch that turns a pool off, only where its code is hot" capped_by_a_switch
check "oversubscribed: threads that each call a threaded BLAS" callers
check "oversubscribed: a parent whose pool spins for a moment is no worker" parents_pool_spins_at_first
check "oversubscribed: nor is a BLAS that spins as it loads the pool to blame" blas_spins_as_it_loads
check "oversubscribed: an OpenMP team that calls a threaded BLAS" team_calls_blas
check "oversubscribed: a pool that is larger than its cpuset" pool_in_a_cpuset
check "throttled: a hand-made pool, and where it starts" own_pool_under_a_quota
check "spin-wait: workers that poll from Python" polling
check "spin-wait: a goroutine that yields in a loop" go_yields
check "spin-wait: a problem in MKL has a fix" spinning_blas_has_a_fix libmkl_rt.so OMP_NUM_THREADS
check "spin-wait: a problem in BLIS has a fix" spinning_blas_has_a_fix libblis.so BLIS_NUM_THREADS
check "gil: threads that wait for it, however often they wake" gil
check "gil: a library's pool that calls back into Python" gil_in_callbacks
check "oversubscribed: no variable is advised against a count that the code asked for" count_from_the_code
check "a job that leaves most CPUs unused always has a limit" never_healthy_while_idle
finish
