#!/usr/bin/env bash
# A program cannot tell that the shim is there, whatever its habits.
source "$(dirname "$0")/lib/tap.sh"
source "$ROOT/tests/lib/record.sh"

check 'errno, signals, descriptors, threads, variables and wait() are the same' behaves_alike -- plain
check 'also in a child' behaves_alike sh -c '"$@"; exit' sh -- plain
check 'SIGCHLD is not left pending' behaves_alike env --block-signal=CHLD -- plain
check 'a program may close every descriptor' behaves_alike -- close_all
check 'a program may change directory' behaves_alike -- chdir
check 'a program may clear its variables' behaves_alike -- clearenv
check 'a hook may run in a signal handler on a small stack' behaves_alike -- handler
check 'bad pointers fail as they would have' behaves_alike -- bad_pointers
check "dlerror()'s message survives the hooks" behaves_alike -- pending_dlerror
check "a subreaper's wait() finds no monitor" behaves_alike "$PROGRAMS/habits" subreaper -- plain

in_namespaces() {
    needs namespaces
    behaves_alike "$@"
}
check 'a program may enter a user namespace, which needs a single thread' in_namespaces -- user_namespace
check "PID 1's wait() finds no monitor" in_namespaces unshare -r --pid --fork --mount-proc -- plain
check "PID 1 runs under its host's /proc" in_namespaces unshare -r --pid --fork -- plain

leaves_the_first_pid_to_the_program() {
    needs namespaces
    is "$(unshare -r --pid env LD_PRELOAD="$SHIM" sh -c 'sh -c "echo \$\$"; exit')" 1
}
check "the keeper does not become a new namespace's init" leaves_the_first_pid_to_the_program

follows_into_a_namespace() {
    needs namespaces
    exits 3 shim unshare -r --pid --fork --mount-proc "$PROGRAMS/habits" plain >/dev/null
    is "$(job_count) $(find . -name '*.trace' | wc -l)" '1 2'
    events --kind set_affinity | json_is - '[length, (map(.pid) | unique)]' '[6000,[1]]'
}
check 'a child in a new PID namespace gets a second file in the same job' follows_into_a_namespace

tells_a_vfork_child_from_its_parent() {
    behaves_alike -- vfork
    events --kind set_affinity | json_is - 'group_by(.pid) | map(length) | sort' '[1,6000]'
}
check 'a hook may run in a vfork child' tells_a_vfork_child_from_its_parent

runs_before_its_constructor() {
    shim LD_PRELOAD="$SHIM $PROGRAMS/libearly.so" sh -c 'env; exit' >variables
    events --kind set_affinity | json_is - 'map(.library) | [length, unique]' '[4,["libearly.so"]]'
    is "$(job_count)" 1
    lacks variables AFFSHIM_JOB
}
check "hooks may run before the shim's constructor" runs_before_its_constructor

names_each_library() {
    cp "$PROGRAMS/libearly.so" libfirst.so
    cp "$PROGRAMS/libearly.so" libsecond.so.1
    ln -s libsecond.so.1 liblink.so
    behaves_alike timeout 300 -- load ./libfirst.so "$PWD/liblink.so"
    events --kind set_affinity | json_is - '.[:4] | map(.library) | join(" ")' \
        'libfirst.so libfirst.so libsecond.so.1 libsecond.so.1'
}
check "hooks need no loader lock, and name the real file that is loaded now" names_each_library

# beside ORDER LIBRARY [VARIABLE=VALUE...]
beside() {
    needs "lib:$2"
    local other preload
    other=$(library_path "$2")
    if [[ $1 == before ]]; then preload="$SHIM $other"; else preload="$other $SHIM"; fi
    exits 3 env LD_PRELOAD="$other" "${@:3}" "$PROGRAMS/habits" vfork >bare 2>&1
    exits 3 shim LD_PRELOAD="$preload" "${@:3}" "$PROGRAMS/habits" vfork >preloaded 2>&1
    diff <(sort bare) <(sort preloaded)
    is "$(count_of set_affinity) $(count_of thread_start) $(count_of process_start)" '6001 1 3'
}
asan=$(ldconfig -p | awk '$1 ~ /^libasan\.so/ { print $1; exit }')
for order in before after; do
    check "preloaded $order jemalloc" beside $order libjemalloc.so.2
    check "preloaded $order tcmalloc" beside $order libtcmalloc_minimal.so.4
    check "preloaded $order ASan" beside $order "${asan:-libasan.so}" ASAN_OPTIONS=detect_leaks=0
done

needs_only_glibc() {
    needs readelf
    readelf -d "$SHIM" | awk '/NEEDED/ { print $NF }' | lacks - '^\[(lib[^cdp]|libc[^.]|libd[^l]|libp[^t])'
    readelf -W --dyn-syms "$SHIM" | awk '$7 == "UND" { sub(/@.*/, "", $8); print $8 }' |
        lacks - '^((m|c|re)alloc|free|.*printf.*|f(open|write)|pthread_mutex.*)$'
}
check 'the shim needs only glibc, and uses no malloc, stdio or mutex' needs_only_glibc

holds_no_pipe() {
    mkfifo go
    # The job lives on without its pipes, so `cat` ends only if no helper holds them.
    shim sh -c 'exec >&- 2>&- 7>&-; read -r word <go' 2>&1 7>&1 | { cat && touch closed; } &
    wait_for has_monitor
    wait_for test -e closed
    local pid
    for pid in $(helpers_of 'afftrace|affshim-keeper'); do
        [[ $(ps -o sid= -p "$pid") != "$(ps -o sid= -p $$)" ]]
        lacks "/proc/$pid/cmdline" 'read -r'
    done
    echo >go
    wait_for has_no_helpers
}
check "the helpers hold no pipe or session, bear no name of the program's, and go" holds_no_pipe

survives_a_dead_stderr() {
    needs python3
    python3 -c 'import os, subprocess, sys
reader, writer = os.pipe()
os.close(reader)
sys.exit(subprocess.call(["shim", "AFFSHIM_POLICY=nonsense", "true"], stderr=writer))'
    (ulimit -f 0 && shim AFFSHIM_POLICY=nonsense true 2>errors)
}
check 'a complaint raises no SIGPIPE or SIGXFSZ' survives_a_dead_stderr

finish
