#!/usr/bin/env bash
# The shim under debuggers, and beside other languages' runtimes.
source "$(dirname "$0")/../lib/tap.sh"
source "$ROOT/tests/lib/record.sh"

# under_gdb PREFIX [GDB_OPTION...]
under_gdb() {
    needs gdb
    "$1" timeout 600 gdb -nx -batch "${@:2}" -ex run --args "$PROGRAMS/habits" vfork >output 2>&1
    contains output 'exited with code 03'
    is "$(grep -c 'New Thread' output) $(grep -c Detaching output)" '1 2'
    is "$(count_of set_affinity)" 6001
}
check 'gdb and its program are preloaded' under_gdb shim
check "only gdb's program is preloaded" under_gdb env \
    -ex "set exec-wrapper env LD_PRELOAD=$SHIM AFFSHIM_TRACE=."

under_valgrind() {
    needs valgrind
    exits 3 shim valgrind -q --error-exitcode=99 "$PROGRAMS/habits" plain >/dev/null 2>errors
    is "$(<errors)" ''
    is "$(count_of set_affinity) $(job_count)" '6000 1'
    shim valgrind -q --error-exitcode=99 "$PROGRAMS/process_routes" vfork_exec
}
check 'valgrind finds nothing' under_valgrind

built_with_asan() {
    cc -D_GNU_SOURCE -fsanitize=address -pthread -o habits "$ROOT/tests/programs/habits.c" -ldl
    PROGRAMS=$PWD behaves_alike -- vfork
}
check 'a program built with ASan' built_with_asan

# ThreadSanitizer needs a layout of memory that full address randomisation may not give it.
built_with_tsan() {
    cc -D_GNU_SOURCE -fsanitize=thread -pthread -o volume -x c - <<'C'
#include <pthread.h>
#include <sched.h>
static void *run(void *depth)
{
    cpu_set_t mask;
    pthread_t threads[3];
    sched_getaffinity(0, sizeof mask, &mask);
    sched_setaffinity(0, sizeof mask, &mask);
    for (int at = 0; depth && at < 3; at++)
        pthread_create(&threads[at], NULL, run, (char *)depth - 1);
    for (int at = 0; depth && at < 3; at++)
        pthread_join(threads[at], NULL);
    return NULL;
}
int main(void) { return run((void *)3) != NULL; }
C
    setarch -R shim AFFSHIM_POLICY=spread ./volume 2>errors || fail "$(<errors)"
    is "$(<errors) $(count_of set_affinity)" ' 40'
}
check 'a program built with ThreadSanitizer runs unharmed' built_with_tsan

under_faketime() {
    needs faketime
    shim faketime -f '2001-01-01 00:00:00' sh -c 'date +%Y; sleep 0.2; env true' >output
    is "$(<output)" 2001
    events | json_holds - 'map(.t) | max > 0.2 and max < 1000'
}
check "libfaketime stops the program's clock, and not the trace's" under_faketime

names_the_creator_behind_std_thread() {
    needs g++
    echo '#include <thread>
int main() { std::thread([] {}).join(); }' | g++ -x c++ -pthread -o pool -
    shim ./pool
    events --kind thread_start | json_is - 'map(.library)' '["pool"]'
}
check "a std::thread is its creator's, and not libstdc++'s" names_the_creator_behind_std_thread

# runs_alike COMMAND...: it runs `echo child` in a process of its own.
runs_alike() {
    exits 3 "$@" >bare 2>&1
    exits 3 shim "$@" >preloaded 2>&1
    diff bare preloaded
    contains preloaded '^child$'
    is "$(job_count)" 1
    events --kind exec | json_holds - 'any(.command == "echo child" and (.observed | not))'
    is_whole
}

with_java() {
    needs javac java
    echo 'public class Main { public static void main(String[] words) throws Exception {
        new ProcessBuilder("echo", "child").inheritIO().start().waitFor(); System.exit(3); } }' >Main.java
    javac Main.java
    runs_alike java Main
    events --kind thread_start | json_holds - 'any(.library == "libjvm.so")'
}
check 'a JVM' with_java

with_node() {
    needs node
    runs_alike node -e 'require("child_process").spawnSync("echo", ["child"], {stdio: "inherit"})
        new (require("worker_threads").Worker)("", {eval: true}).on("exit", () => process.exit(3))'
    (($(count_of thread_start) > 2))
}
check 'Node.js' with_node

# with_go CGO_ENABLED: static, or linked to the C library.
with_go() {
    needs go
    cat >main.go <<'GO'
package main

import ("os"; "os/exec"; "time")

func main() {
	child := exec.Command("echo", "child")
	child.Stdout = os.Stdout
	child.Run()
	time.Sleep(300 * time.Millisecond)
	os.Exit(3)
}
GO
    [[ $1 == 0 ]] || printf 'package main\nimport "C"\n' >c.go
    CGO_ENABLED=$1 GOPROXY=off GOCACHE=$XDG_CACHE_HOME/affshim/go go build -o program ./*.go
    runs_alike sh -c './program; exit'
    afftrace threads --json | json_is - '.processes | map(.status)' '[3,3,0]'
}
check 'a static Go child, whose own child stays in the job' with_go 0
check 'a Go child that loads the shim' with_go 1

finish
