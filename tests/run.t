#!/bin/bash
# afftrace run and afftrace env.
source "$(dirname "$0")/lib/tap.sh"

reports() {
    grep -c '^Trace: ' "$@" || true
}

status_and_streams() {
    echo input | exits 7 afftrace run -- sh -c 'cat; exit 7' >out 2>err
    is "$(<out)" input
    contains err '^sh ran .* It exited with status 7.$'
    is "$(reports err)" 1
    afftrace run --json true 2>&1 | json_is - '[.name, .verdict, .running]' '["true","unknown",false]'
    exits 3 afftrace run --fail-on problem true
    exits 1 afftrace run --fail-on problem false
    exits 127 afftrace run -- ./missing 2>err
    is "$(<err)" "afftrace: cannot run ./missing: No such file or directory"
    exits 126 afftrace run -- ./out
}
check "the status and streams are the command's, and the report goes to stderr" status_and_streams

own_trace() {
    "$TOOLS/generate_trace" "my traces" job=9999
    afftrace run --trace "my traces" -- sh -c 'cd /' 2>&1 | contains - "^Trace: 'my traces/affshim-sh-"
    is "$(afftrace run --trace off -- echo quiet 2>&1)" quiet
}
check "it reports on its own job, wherever the trace goes" own_trace

settings() {
    local rules=$'role=worker -> keep\nname=it\'s -> keep'
    # shellcheck disable=SC2016 # for the inner shell
    is "$(afftrace run --policy=unpin --threads 3 --dry-run sh -c 'echo $AFFSHIM_POLICY $AFFSHIM_THREADS $AFFSHIM_DRY_RUN "$@"' - --json)" \
        "unpin 3 1 --json"
    is "$(eval "$(afftrace env --trace off --rules "$rules")" && printenv AFFSHIM_RULES)" "$rules"
    afftrace env --json --wait passive | json_is - '.env | [.AFFSHIM_WAIT, .LD_PRELOAD]' "[\"passive\",\"$SHIM\"]"
}
check "each variable is an option" settings

policy_and_notices() {
    needs two_cpus python3
    AFFSHIM_POLICI=auto afftrace run --dry-run --threads 1 -- python3 -c 'import os; os.cpu_count()' 2>err
    contains err '^POLICY   would have changed [0-9]+ CPU count'
    contains err "^NOTICE   'AFFSHIM_POLICI' is not a setting"
    afftrace --json | json_is - '[(.rewrites | map(.dry_run) | unique), (.notices | length)]' '[[true],1]'
}
check "the report sums up the rewrites, and names a bad setting" policy_and_notices

other_preloads() {
    LD_PRELOAD="libm.so.6 $SHIM" afftrace run -- sh -c 'printenv LD_PRELOAD' >out 2>err
    is "$(<out)" "libm.so.6:$SHIM"
    is "$(reports err)" 1
}
check "other preloads are kept, and the shim is loaded once" other_preloads

path_with_space() {
    mkdir -p "my tools"/{bin,lib}
    cp "$BUILD/afftrace" "my tools/bin"
    exits 2 "my tools/bin/afftrace" env 2>&1 | contains - "cannot find libaffshim.so"
    cp "$SHIM" "my tools/lib"
    "my tools/bin/afftrace" run -- cat /proc/self/maps >out 2>err
    contains out "my tools/lib/libaffshim.so"
    is "$(reports err)" 1
    (eval "$("my tools/bin/afftrace" env)" && cat /proc/self/maps) | contains - "my tools/lib/libaffshim.so"
}
check "it works from a path with a space" path_with_space

# In a process group of its own, as a shell with job control would start it.
start_listener() {
    setsid afftrace run -- "$PROGRAMS/print_signals" >out 2>err &
    run=$!
    wait_for contains out '^pid '
}

signals_arrive_once() {
    start_listener
    # Real-time signals queue, so a repeat would show.
    kill -40 -- "-$run"
    kill -41 "$run"
    wait_for contains out 'signal 41'
    kill -TERM "$run"
    exits 143 wait "$run"
    is "$(sed -n 's/^signal //p' out | xargs)" "40 41 15"
    is "$(reports err)" 1
}
check "a signal reaches the command once, sent to afftrace or to the group" signals_arrive_once

report_after_interrupt() {
    start_listener
    kill -INT -- "-$run"
    exits 130 wait "$run"
    is "$(reports err)" 1
}
check "the report is printed after Ctrl-C" report_after_interrupt

killed_together() {
    start_listener
    kill -KILL "$run"
    wait_for is_gone "$(sed -n 's/^pid //p' out)"
}
check "killing afftrace kills the command" killed_together

# as_rank RANK COMMAND...
as_rank() {
    SLURM_JOB_ID=$$ SLURM_STEP_ID=0 SLURM_STEP_NUM_TASKS=2 SLURM_STEP_TASKS_PER_NODE=2 \
        SLURM_PROCID=$1 SLURM_LOCALID=$1 afftrace run --json -- "${@:2}"
}

one_report_for_ranks() {
    mkfifo go
    as_rank 1 sh -c 'echo started; read -r line <go' >out 2>err1 &
    wait_for contains out started
    as_rank 0 true 2>err0 &
    wait_for eval "events --kind process_exit | json_is - 'map(.rank)' '[0]'"
    echo >go
    wait
    is "$(<err1)" ""
    json_is err0 '[.running, ([.threads[].rank] | unique)]' '[false,[0,1]]'
}
check "ranks that each use run give one report, once all have ended" one_report_for_ranks
finish
