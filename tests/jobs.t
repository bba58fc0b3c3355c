#!/usr/bin/env bash
# What makes a job, where its trace goes, who can read it, and what a bad setting does.
source "$(dirname "$0")/lib/tap.sh"
source "$ROOT/tests/lib/record.sh"

preloaded=(env LD_PRELOAD="$SHIM")
threaded=("$PROGRAMS/thread_routes" return)

leaves_no_litter() {
    echo text >file
    bash -c 'export LD_PRELOAD=$SHIM; ls; cat file | wc -l; grep text file; date; id; cp file copy
        rm copy; env true; afftrace --version; sed p file; true' >/dev/null
    wait_for has_no_helpers
    is "$(ls -A)" file
}
check 'everyday commands leave no litter' leaves_no_litter

leaves_no_shared_memory() {
    needs namespaces
    unshare -r --ipc --mount bash -ec 'mount -t tmpfs none /dev/shm
        unshare --pid --fork --mount-proc shim sh -c "env true; true"
        tail -n +2 /proc/sysvipc/shm; ls -A /dev/shm' >left
    is "$(<left) $(job_count)" ' 1'
}
check 'a job that is killed with its helpers leaves no shared memory' leaves_no_shared_memory

earns_a_trace() {
    "${preloaded[@]}" "$@"
    is "$(job_count)" 1
    find . -name 'affshim-*' | contains - "^./affshim-$(basename "$1")-20[0-9]{6}T[0-9]{6}Z-[0-9a-f]{8}$"
    is_whole
}
check 'a thread earns a trace' earns_a_trace "${threaded[@]}"
check 'a child earns a trace' earns_a_trace sh -c '(true); true'
check 'an affinity call earns a trace' earns_a_trace "$PROGRAMS/counted_calls" counter 1

earns_by_age() {
    "${preloaded[@]}" env sleep 600 &
    wait_for has_monitor
    kill $!
    wait_for has_no_helpers
    events --kind exec | json_is - 'map(.command)' '["env sleep 600","sleep 600"]'
    ls -d affshim-sleep-*
}
check 'a second of life earns a trace, with what came before' earns_by_age

dates_the_directory() {
    local before after
    before=$(date -u +%Y%m%dT%H%M%SZ)
    shim AFFSHIM_TRACE=new/deep true
    after=$(date -u +%Y%m%dT%H%M%SZ)
    printf '%s\n' "$before" "$(basename new/deep/affshim-true-* | cut -d - -f 3)" "$after" | sort -c
}
check 'AFFSHIM_TRACE asks for a trace, in a directory that it makes' dates_the_directory

shell_starts_no_job() {
    "${preloaded[@]}" bash --norc -i <<<"${threaded[*]}; ${threaded[*]}; exit" 2>/dev/null
    is "$(job_count) $(find . -name 'affshim-thread_routes-*' | wc -l)" '2 2'
}
check "an interactive shell starts no job, and each of its commands does" shell_starts_no_job

does_nothing() {
    "${preloaded[@]}" "$@" sh -c '"$@"; cat /proc/$$/maps' sh "${threaded[@]}" >maps 2>errors
    is "$(job_count) $(<errors)" '0 '
}
check 'AFFSHIM_TRACE=off writes nothing' does_nothing AFFSHIM_TRACE=' OFF'

is_disabled() {
    does_nothing AFFSHIM_DISABLE=1 AFFSHIM_TRACE=. AFFSHIM_POLICY=nonsense
    lacks maps SYSV
}
check 'AFFSHIM_DISABLE=1 does nothing at all' is_disabled

complains_once() {
    exits 5 shim AFFSHIM_POLICY=sprad AFFSHIM_COLOUR=1 sh -c 'env true; env true; exit 5' 2>errors
    is "$(wc -l <errors)" 2
    contains errors '^affshim: .*AFFSHIM_POLICY.*sprad.*spread'
    contains errors '^affshim: .*AFFSHIM_COLOUR'
    afftrace report | contains - sprad
}
check 'a bad value and an unknown name get one line each for the job' complains_once

falls_back() {
    mkdir -m 777 spare
    mkdir -m 555 locked
    as_user env TMPDIR="$PWD/spare" sh -c 'cd locked; export LD_PRELOAD=$SHIM; "$@"' sh "$@" 2>errors
    is "$(wc -l <errors) $(job_count spare)" '1 1'
    contains errors "^affshim: cannot write a trace in $PWD/locked.*permission denied.*$PWD/spare/affshim-"
    wait_for is_whole spare
}
check 'a read-only directory still gives a trace, and one line says where' falls_back "${threaded[@]}"
check 'also for a job that earns it by age' falls_back sh -c \
    'ulimit -t 60; until set -- "$TMPDIR"/*/*; [ -s "$1" ] && [ -s ../errors ]; do :; done'

names_a_bad_directory() {
    mkdir spare
    touch file
    exits 5 shim AFFSHIM_TRACE=file/below TMPDIR="$PWD/spare" sh -c 'env true; exit 5' 2>errors
    is "$(wc -l <errors) $(job_count spare)" '1 1'
    contains errors 'file/below \(AFFSHIM_TRACE: not a directory\)'
}
check 'an AFFSHIM_TRACE that cannot be written gets one line' names_a_bad_directory

is_private() {
    (umask 000 && as_user shim sh -c 'awk -v uid="$(id -u)" "\$8 == uid && \$5 == $$ { print \$3 % 1000 }" \
        /proc/sysvipc/shm') >modes
    is "$(stat -c %a affshim-* affshim-*/* | xargs) $(<modes)" '700 600 600'
}
check 'the trace and the control block are private, whatever the umask' is_private

# rank NUMBER [VARIABLE=VALUE...] COMMAND...: as one of the tasks of a Slurm step.
rank() {
    shim SLURM_JOB_ID=$$ SLURM_STEP_ID="$tap_count" SLURM_STEP_NUM_TASKS=8 SLURM_NODEID=0 \
        SLURM_STEP_TASKS_PER_NODE=8 SLURM_PROCID="$1" SLURM_LOCALID="$1" "${@:2}"
}

follows_no_planted_link() {
    rank 0 true
    wait_for has_no_helpers
    local name
    name=$(echo affshim-*)
    mv "$name" victim && rm victim/*
    ln -s victim "$name"
    rank 0 TMPDIR="$SCRATCH" true 2>/dev/null
    is "$(ls victim)" ''
}
check "a link with the job directory's name is not followed" follows_no_planted_link

joins_no_other_users_job() {
    needs root
    mkfifo go
    shim AFFSHIM_TRACE=own sh -c 'LD_PRELOAD=$SHIM exec cat /proc/self/environ go' >variables &
    wait_for grep -qz AFFSHIM_JOB variables
    as_user shim "$(grep -z ^AFFSHIM_JOB= variables | tr -d '\0')" "${threaded[@]}"
    is "$(count_of thread_start own) $(count_of thread_start)" '0 1'
    echo >go
}
check "another user's process cannot join a job, even with its job variable" joins_no_other_users_job

ranks_race_into_one_job() {
    local number
    for number in {0..7}; do
        rank "$number" sh -c 'touch "$0"; until [ -e go ]; do sleep 0.05; done' "ready$number" &
    done
    for number in {0..7}; do wait_for test -e "ready$number"; done
    touch go
    wait
    is "$(find . -name '*.trace' | wc -l)" 1
    afftrace threads --json | json_is - '[.processes[].rank] | unique' '[0,1,2,3,4,5,6,7]'
}
check 'ranks that start at once share one job and one file' ranks_race_into_one_job

steps_stay_apart() {
    rank 0 true
    rank 0 SLURM_STEP_ID=1000 true
    rank 0 SLURM_JOB_ID=1 true
    # The commands of a batch script, and of `srun --pty bash`.
    for _ in 1 2; do
        shim SLURM_JOB_ID=5 SLURM_PROCID=0 SLURM_LOCALID=0 SLURM_NTASKS=2 true
        rank 0 SLURM_PTY_PORT=1 true
    done
    afftrace list --json | json_is - '[.. | .job_id? | values] | unique | length' 7
}
check 'steps, array tasks and the commands of a script stay apart' steps_stay_apart

# torchrun_rank HOST RANK: the variables of a launch on two hosts, which never change.
torchrun_rank() {
    unshare -r --uts sh -c 'hostname "$0"; exec "$@"' "$1" shim TORCHELASTIC_RUN_ID=none MASTER_ADDR=n1 \
        MASTER_PORT=$$ WORLD_SIZE=2 LOCAL_WORLD_SIZE=1 LOCAL_RANK=0 RANK="$2" true
}

alike_launches_stay_apart() {
    needs namespaces
    for _ in 1 2; do
        torchrun_rank n1 0
        torchrun_rank n2 1
        afftrace report --json | json_is - '[.hosts[].name] | sort' '["n1","n2"]'
    done
    is "$(job_count)" 2
}
check 'launches on two hosts with the very same variables stay apart' alike_launches_stay_apart

own_settings_make_an_own_job() {
    shim sh -c 'AFFSHIM_TRACE=inner "$@"; AFFSHIM_THREADS=1 "$@"; AFFSHIM_DISABLE=1 "$@"; true' sh "${threaded[@]}"
    is "$(job_count) $(count_of thread_start) $(count_of thread_start inner)" '1 1 1'
    afftrace report | tr -s ' \n' ' ' | contains - 'thread_routes has a trace of its own, for its own AFFSHIM_TRACE'
}
check 'a child with a trace directory of its own is a job of its own' own_settings_make_an_own_job

own_stacks_make_an_own_job() {
    shim sh -c 'AFFSHIM_STACKS=off "$@"; true' sh "${threaded[@]}"
    is "$(job_count)" 2
}
check 'so is one that turns stacks off' own_stacks_make_an_own_job

drops_a_preamble() {
    afftrace run -- env AFFSHIM_POLICY=unpin "${threaded[@]}" 2>report
    is "$(find . -name '*.trace' | wc -l) $(count_of thread_start)" '1 1'
    contains report '^thread_routes ran'
}
check "'env SETTING=x program' gives one trace, with that setting" drops_a_preamble

finish
