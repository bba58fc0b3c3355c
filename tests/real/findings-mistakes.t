#!/usr/bin/env bash
# Small mistakes that leave work to one thread or one CPU, and pools that have none.
source "$(dirname "$0")/../lib/tap.sh"
source "$ROOT/tests/lib/c_job.sh"
needs two_cpus gcc

line_of_a_pin() {
    c_job <<'END'
int main(void) { cpu_set_t one = {0}; CPU_SET(sched_getcpu(), &one);
    sched_setaffinity(0, sizeof one, &one);
    pthread_t other; pthread_create(&other, 0, work, (void *)600); return !work((void *)600); }
END
    first_is problem stacked '(.cause.text | test(" at job.c:9")) and (.fix.text | test("sets at job.c:9"))'
}
check "a pin in native code has its line" line_of_a_pin

long_sort() {
    c_job -include stdlib.h <<'END'
int order(const void *one, const void *other) { return *(int *)one - *(int *)other; }
int main(void) { static int all[1 << 23]; for (int at = 0; at < 1 << 23; at++) all[at] = at * 7919L % 1000003; qsort(all, 1 << 23, sizeof *all, order); qsort(all, 1 << 23, sizeof *all, order); }
END
    first_is note serial '.fix.text | test("sort parts")'
}
check "a sort on one thread" long_sort

tiny_share() {
    c_job <<'END'
int main(void) { pthread_t all[2];
    for (long at = 0; at < 2; at++) pthread_create(&all[at], 0, work, (void *)(at ? 2000 : 0L));
    for (int at = 0; at < 2; at++) pthread_join(all[at], 0); }
END
    first_is problem imbalance '.cause.text | test("is likely dealt out")'
}
check "a thread that ends before any sample had a share too" tiny_share

slow_reader() {
    c_job <<'END'
pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; pthread_cond_t ready = PTHREAD_COND_INITIALIZER;
void *produce(void *unused) { for (long item = 0; item < 50; item++) unused += (long)work((void *)item), pthread_cond_signal(&ready); return unused; }
void *consume(void *unused) { for (pthread_mutex_lock(&lock);;) pthread_cond_wait(&ready, &lock); return unused; }
int main(void) { pthread_t one, other; pthread_create(&other, 0, consume, 0); pthread_create(&one, 0, produce, 0); pthread_join(one, 0); }
END
    first_is note serial '.cause.text | test("waited on a queue at job.c:10")'
    never_says 'before waiting for any'
}
check "threads that were started together are not told to" slow_reader

each_is_joined() {
    c_job <<'END'
int main(void) { for (long at = 0; at < 20; at++) { pthread_t other; pthread_create(&other, 0, work, (void *)60);
    pthread_join(other, 0);
    if (at % 4 == 0 && !work((void *)60)) return 1; } }
END
    first_is note serial '(.cause.text | test("waited at job.c:9")) and (.fix.text | test("before waiting"))'
}
check "each thread is joined at once, and the main one is the busiest" each_is_joined

fresh_blocks() {
    c_job -include stdlib.h -include string.h -include time.h <<'END'
void *fill(void *unused) { for (time_t end = time(0) + 2; time(0) < end;) { char *volatile block = malloc(40 << 20);
    memset(block, 1, 40 << 20); free(block); } return unused; }
int main(void) { pthread_t other; pthread_create(&other, 0, fill, 0); fill(0); }
END
    first_is note garbage-collection '.places[0].at == "job.c:9" and (.fix.text | test("MALLOC_MMAP_MAX_=0"))'
    record MALLOC_MMAP_MAX_=0 MALLOC_TRIM_THRESHOLD_=4000000000 ./job
    lacks_findings garbage-collection
}
check "threads that keep getting large blocks anew, until malloc keeps them" fresh_blocks

called_at_once() {
    needs python3
    printf '%s\n' 'import multiprocessing' 'def work(): return sum(step * step for step in range(8000000))' \
        'for turn in range(3): multiprocessing.Process(target=work())' >job.py
    record python3 job.py
    first_is note serial '(.cause.text | startswith("job.py:3 calls work itself")) and (.fix.text | test("args="))'
}
check "a task that is called where it is handed over" called_at_once

run_for_start() {
    needs python3
    printf '%s\n' 'import threading' 'def work(): return sum(step * step for step in range(8000000))' \
        'for turn in range(3): threading.Thread(target=work).run()' >job.py
    record python3 job.py
    first_is note serial '.cause.text | startswith("job.py:3 calls run()")'
}
check "a thread that is run, and not started" run_for_start

brief_python_threads() {
    needs python3
    cat >job.py <<'END'
import threading
for turn in range(25):
    pair = [threading.Thread(target=lambda: sum(step * step for step in range(700000))) for _ in "ab"]
    [thread.start() for thread in pair], [thread.join() for thread in pair]
END
    record python3 job.py
    first_is problem gil '.summary | startswith("2 Python threads")'
}
check "Python threads that live for some hundredths of a second" brief_python_threads

pool_for_each_item() {
    needs python3
    printf '%s\n' 'import multiprocessing' 'for item in range(150):' \
        '    with multiprocessing.get_context("fork").Pool(2) as pool: pool.map(abs, range(9))' >job.py
    record python3 job.py
    first_is problem startup
    lacks_findings serial
}
check "ending a pool is part of its start-up, and no serial work" pool_for_each_item

pool_of_two() {
    needs python3
    record python3 -c 'import multiprocessing as m; sum(m.get_context("fork").Pool(2).imap_unordered(abs, range(40000)))'
    has handoff
    lacks_findings oversubscribed
}
check "a pool's own helper threads are not its workers" pool_of_two

ignored_directive() {
    c_job <<'END'
int main(void) { long sum = 0;
#  pragma omp parallel for reduction(+ : sum)
    for (long at = 0; at < 50; at++) sum += (long)work((void *)at);
    return !sum; }
END
    first_is note serial '(.cause.text | test("^job.c:9 has an OpenMP")) and (.fix.text | test("-fopenmp"))'
}
check "an OpenMP directive, compiled without OpenMP" ignored_directive

serial_backend() {
    needs g++
    cat >job.cpp <<'END'
#include <algorithm>
#include <cmath>
#include <execution>
void step(double &x) { for (int k = 0; k < 80000; k++) x = std::sin(x + k); }
int main() { static double all[1000];
    std::for_each(std::execution::par, all, all + 1000, step);
    return all[9] == 2; }
END
    g++ -std=c++17 -O2 -g -D_GLIBCXX_USE_TBB_PAR_BACKEND=0 -o job job.cpp
    record ./job
    first_is note serial '.fix.text | test("-ltbb")'
}
check "std::execution::par without TBB" serial_backend

do_concurrent() {
    needs gfortran
    cat >job.f90 <<'END'
real(8) :: sums(1000) = 0
do concurrent (i = 1:1000)
    do k = 1, 100000; sums(i) = sin(sums(i) + k); end do
end do
print *, sum(sums)
end
END
    gfortran -O2 -g -o job job.f90
    record ./job
    first_is note serial '.cause.text | test("^job.f90:2 has a DO CONCURRENT")'
}
check "DO CONCURRENT starts no threads" do_concurrent

finish
