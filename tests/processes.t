#!/usr/bin/env bash
# Every route to a process, and every way of ending, is recorded as the kernel saw it.
source "$(dirname "$0")/lib/tap.sh"
source "$ROOT/tests/lib/record.sh"

# follows ROUTE VIA
follows() {
    needs strace
    matches_strace "$PROGRAMS/process_routes" "$1"
    events --kind process_start | json_is - '.[1] | [.via, .library, .observed]' \
        "[\"$2\",\"process_routes\",false]"
}
for route in fork vfork clone forkpty posix_spawn system popen daemon; do
    check "$route matches strace" follows "$route" "$route"
done
check 'posix_spawnp matches strace' follows posix_spawnp posix_spawn
check 'vfork and exec match strace' follows vfork_exec vfork
check 'clone as vfork matches strace' follows clone_vfork clone
check 'clone in shared memory matches strace' follows clone_shared clone
for route in exec{l,le,lp,v,ve,vp,vpe,veat} fexecve raw_execve failed_exec exit _Exit quick_exit \
    raw_exit wait wait3 wait4 waitid; do
    check "$route matches strace" follows "$route" fork
done

notices_a_raw_clone() {
    needs strace
    matches_strace "$PROGRAMS/process_routes" raw_clone
}
check 'a clone past the hooks matches strace' notices_a_raw_clone

keeps_a_failed_spawn() {
    shim "$PROGRAMS/process_routes" failed_spawn
    events --kind process_start | json_is - 'map([.via, .errno])' '[[null,0],["posix_spawn",2]]'
}
check 'a failed spawn keeps its errno' keeps_a_failed_spawn

follows_a_script() {
    needs strace
    matches_strace bash -c '(true | env /bin/true); x=$(sh -c "exit 4"); ls /nowhere 2>/dev/null; true'
    is "$(job_count)" 1
}
check "a shell script's pipes and subshells match strace" follows_a_script

follows_python() {
    needs strace python3
    cat >pool.py <<'PYTHON'
import multiprocessing, sys
if __name__ == "__main__":
    child = multiprocessing.get_context(sys.argv[1]).Process(target=sys.exit, args=(5,))
    child.start()
    child.join()
PYTHON
    matches_strace "$(python3 -c 'import sys; print(sys.executable)')" pool.py "$1"
    contains kernel '^process_exit [0-9]+ 5$'
}
for method in fork spawn forkserver; do
    check "Python's $method matches strace" follows_python "$method"
done

outlives_its_first_process() {
    mkfifo go
    shim sh -c '(read -r word <go; env true) &'
    wait_for has_monitor
    echo >go
    wait_for has_no_helpers
    events --kind exec | json_is - '.[-1].command' true
    is "$(job_count)" 1
    is_whole
}
check 'a job lasts until its last orphan ends' outlives_its_first_process

keeps_a_huge_environment_in_the_job() {
    local index
    for index in {1..600}; do export "FILLER_$index=$index"; done
    shim sh -c 'env true; true'
    is "$(job_count) $(count_of process_start)" '1 2'
    events --kind exec | json_is - 'map(select(.observed | not).command)[1:]' '["env true","true"]'
}
check 'a child with hundreds of variables stays in the job' keeps_a_huge_environment_in_the_job

keeps_listed_variables_only() {
    needs python3
    shim MKL_NUM_THREADS=5 OMP_API_TOKEN=hunter2 HOME=/hunter2 python3 -c 'import os
os.environ["OMP_NUM_THREADS"] = "3"
os.environ["PRIVATE"] = "hunter" + "2"
del os.environ["MKL_NUM_THREADS"]
os.execvp("true", ["true", "--password", "hunter" + "2"])'
    events --kind set_variable | json_is - 'map([.name, .value, .python])' \
        '[["OMP_NUM_THREADS","3","<string>:2"],["MKL_NUM_THREADS",null,"<string>:4"]]'
    afftrace threads --json | json_is - '.processes[0] | [.command, .variables.OMP_NUM_THREADS]' \
        '["true --password ***","3"]'
    must_fail grep -r hunter2 affshim-*
}
check 'listed variables are kept, also when set later; secrets are not' keeps_listed_variables_only

binders_set_the_allowed_cpus() {
    needs two_cpus
    shim sh -c "taskset -c $CPU1 sh -c 'env sleep 0; true'; env true; true"
    afftrace threads --json | json_is - '[.processes[].allowed]' \
        "[\"$CPUS\",\"$CPU1\",\"$CPU1\",\"$CPUS\"]"
}
check 'taskset sets the allowed CPUs anew, for its descendants alone' binders_set_the_allowed_cpus

finish
