#!/usr/bin/env bash
# Locks that no call of a mutex gives away: the C library's, OpenMP's, SQLite's and one's own.
source "$(dirname "$0")/../lib/tap.sh"
source "$ROOT/tests/lib/c_job.sh"
needs two_cpus gcc

lock_inside_libc() {
    c_job -include time.h <<'END'
void *convert(void *unused) { struct tm parts; for (time_t now = 0, end = time(0) + 2; now % 4096 || time(0) < end; now++) gmtime_r(&now, &parts); return unused; }
int main(void) { pthread_t other; pthread_create(&other, 0, convert, 0); convert(0); pthread_join(other, 0); }
END
    first_is problem lock-contention '.fix.text | test("gmtime")'
}
check "a lock that the C library takes in line" lock_inside_libc

tries_a_lock() {
    c_job <<'END'
pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
void *turns(void *sum) { for (long at = 0; at < 60; at++, pthread_mutex_unlock(&lock)) {
    while (pthread_mutex_trylock(&lock)) continue;
    sum += (long)work((void *)(10 + at % 2)); } return sum; }
int main(void) { pthread_t other; pthread_create(&other, 0, turns, 0); void *sum = turns(0); pthread_join(other, 0); return !sum; }
END
    first_is problem lock-contention '.summary | test("took turns")'
}
check "threads that keep trying a lock fight for it" tries_a_lock

ordered_block() {
    c_job -fopenmp <<'END'
int main(void) { long sum = 0;
#pragma omp parallel for ordered reduction(+ : sum) num_threads(2)
    for (long at = 0; at < 70; at++) {
#pragma omp ordered
        getpid();
        sum += (long)work((void *)(40 + (long)getpid() % 2)); }
    return !sum; }
END
    only_problems lock-contention
    has lock-contention '.fix.text | test("ordered block")'
    never_says 'started only that one|not seen in any OpenMP region'
}
check "an ordered block is the one cause, though a thread finishes late" ordered_block

named_critical() {
    c_job -fopenmp <<'END'
int main(void) { long sum = 0;
#pragma omp parallel for num_threads(2)
    for (long at = 0; at < 8000; at++) {
#pragma omp critical(total)
        for (int step = 0; step < 200000; step++) sum = sum * 31 + (sum >> 7) + 1; }
    return !sum; }
END
    first_is problem lock-contention
}
check "a named critical section, whose waiters spin in code without a name" named_critical

own_spin_lock() {
    c_job <<'END'
_Atomic int held; volatile long sum;
__attribute__((noinline)) void spin_lock(void) { while (__atomic_exchange_n(&held, 1, __ATOMIC_ACQUIRE)) while (held) continue; }
void *turns(void *unused) { for (int at = 0; at < 4000; at++, held = 0) { spin_lock(); for (int step = 0; step < 90000; step++) sum = sum * 31; } return unused; }
int main(void) { pthread_t other; pthread_create(&other, 0, turns, 0); turns(0); pthread_join(other, 0); }
END
    first_is problem lock-contention
}
check "a spin lock of the program's own" own_spin_lock

one_writer_at_a_time() {
    needs python3
    cat >job.py <<'END'
import multiprocessing, sqlite3
def store(_):
    with sqlite3.connect("job.db", timeout=60) as database:
        database.execute("pragma synchronous = off")
        database.execute("begin immediate")
        sum(step * step for step in range(400000))
multiprocessing.get_context("fork").Pool(2).map(store, range(100), 1)
END
    record python3 job.py
    first_is problem lock-contention '.fix.text | test("beginning the transaction")'
}
check "workers that nap until SQLite lets them write" one_writer_at_a_time

finish
