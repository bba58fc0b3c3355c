#!/usr/bin/env bash
# Starting and setting up, done again and again.
source "$(dirname "$0")/../lib/tap.sh"
source "$ROOT/tests/lib/c_job.sh"
needs two_cpus gcc

command_for_each_item() {
    c_job -include stdlib.h -include time.h <<'END'
int main(void) { for (time_t end = time(0) + 2; time(0) < end;) system("echo | wc -c >/dev/null"); }
END
    first_is problem startup '.fix.text | test("start the program once")'
    never_says 'worked alone'
}
check "a shell command for each item" command_for_each_item

nested_regions() {
    OMP_MAX_ACTIVE_LEVELS=2 c_job -fopenmp <<'END'
int main(void) {
#pragma omp parallel for num_threads(2)
    for (int outer = 0; outer < 2; outer++)
        for (time_t end = time(0) + 2; time(0) < end;)
#pragma omp parallel num_threads(8)
            getpid(); }
END
    first_is problem startup '.fix.text | test("OMP_MAX_ACTIVE_LEVELS=1")'
    never_says 'polls instead'
}
check "nested OpenMP regions start threads anew" nested_regions

# loads_in FUNCTION: each task reads one table there.
loads_in() {
    cat >job.py <<END
import json, time
json.dump({str(key): [key] * 8 for key in range(20000)}, open("table.json", "w"))
def $1():
    return json.load(open("table.json"))
end = time.time() + 2
while time.time() < end:
    table = $1()
    sum(step % 7 for step in range(100000))
END
    record python3 job.py
}

reloading() {
    needs python3
    loads_in load_model
    first_is note startup '.places[0].at == "job.py:4" and (.fix.text | test("load it once"))'
    loads_in read_item
    lacks_findings startup
}
check "a model that is loaded for each task, but not an item" reloading

slow_initializer() {
    needs python3
    cat >job.py <<'END'
import multiprocessing, time
def prepare():
    return {str(key): key for key in range(900000)}
for _ in range(6):
    with multiprocessing.get_context("fork").Pool(2, prepare) as pool:
        pool.map(time.sleep, [0.05] * 2, 1)
END
    record python3 job.py
    first_is problem startup '.places[0].at == "job.py:3"'
}

initializer_that_never_returns() {
    needs python3
    record python3 -c 'import multiprocessing, time
def serve():
    while True: sum(range(9999))
pool = multiprocessing.get_context("fork").Pool(2, serve); time.sleep(1.5); pool.terminate()'
    lacks_findings startup
}
check "an initializer that is the worker's main loop is work" initializer_that_never_returns
check "a pool's initializer is part of each worker's start" slow_initializer

# repeats STATEMENT: for a second and a half.
repeats() {
    record python3 -c "import re, ssl, time
end = time.time() + 1.5
while time.time() < end: $1"
}

set_up_each_time() {
    needs python3
    repeats 're.compile("(a|b)+" * 30 + str(time.time()))'
    first_is problem startup '.fix.text | test("each pattern once")'
    repeats 'ssl.create_default_context()'
    first_is problem startup '.fix.text | test("one requests.Session")'
    repeats 're.compile("(a|b)+c").search("ab" * 200)'
    lacks_findings startup
}
check "patterns and TLS contexts that are made each time, but not a cached one" set_up_each_time

finish
