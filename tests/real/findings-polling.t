#!/usr/bin/env bash
# Loops in C and Python that wait on a CPU, each beside a like one that does not.
source "$(dirname "$0")/../lib/tap.sh"
source "$ROOT/tests/lib/c_job.sh"
needs two_cpus gcc

awaits_a_child() {
    c_job <<END
int main(void) { if (!fork()) return !work((void *)1200);
    while (waitpid(-1, 0, $1) == 0) continue; }
END
}

polls_for_a_child() {
    awaits_a_child WNOHANG
    first_is note spin-wait '.places[0].at == "job.c:9"'
    awaits_a_child 0
    lacks_findings spin-wait
}
check "waitpid in a loop polls, unless it blocks" polls_for_a_child

wait_that_ends_at_once() {
    c_job <<'END'
int main(void) { pthread_t other; pthread_create(&other, 0, work, (void *)1200);
    pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; pthread_cond_t never = PTHREAD_COND_INITIALIZER;
    for (int turn = 1; turn % 1000 || pthread_tryjoin_np(other, 0); turn++) pthread_cond_timedwait(&never, &lock, &(struct timespec){-1}); }
END
    first_is note spin-wait '.places[0].at == "job.c:10" and (.fix.text | test("deadline"))'
}
check "a timed wait whose time has always passed" wait_that_ends_at_once

tiny_naps() {
    c_job <<'END'
void *nap(void *unused) { for (;;) usleep(1); return unused; }
int main(void) { pthread_t other; for (int at = 0; at < 6; at++) pthread_create(&other, 0, nap, 0); usleep(1500000); }
END
    first_is note spin-wait '.places[0].at == "job.c:8" and (.evidence | test("naps a second"))'
    lacks_findings handoff oversubscribed
}
check "threads that nap for a microsecond hand nothing over" tiny_naps

# lockers BODY WAIT: two threads do BODY under one lock, until the main one has done WAIT.
lockers() {
    c_job <<END
pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; volatile long count;
void *loop(void *unused) { for (;;) { pthread_mutex_lock(&lock); $1; pthread_mutex_unlock(&lock); } return unused; }
int main(void) { pthread_t other; for (int at = 0; at < 2; at++) pthread_create(&other, 0, loop, 0); $2; }
END
}

empty_queue() {
    local timer='usleep(1500000)'
    lockers 'if (count > 0) count--' "$timer"
    first_is note spin-wait '.places[0].at == "job.c:9" and (.cause.text | test("queue empty"))'
    lockers 'count++' "$timer"
    first_is problem lock-contention
}
check "threads that find a queue empty under its lock poll, and those that count do not" empty_queue

paced() {
    needs python3
    printf '%s\n' 'import time' 'start = time.time()' \
        "for frame in range(50): time.sleep($1)" >job.py
    record python3 job.py
}

pace_is_no_request() {
    paced 'max(0, start + frame * 0.03 - time.time())'
    lacks_findings latency-bound
    paced 3e-2
    has latency-bound
}
check "a sleep until the next frame is no request" pace_is_no_request

asks_to_write() {
    c_job -include poll.h <<END
int main(void) { pthread_t other; pthread_create(&other, 0, work, (void *)1200); int ends[2]; pipe(ends);
    for (int turn = 1; turn % 20 || pthread_tryjoin_np(other, 0); turn++) { poll(&(struct pollfd){ends[1], POLLOUT}, 1, 1000); $1; } }
END
}

always_writable() {
    asks_to_write ''
    first_is note spin-wait '.fix.text | test("returns at once")'
    asks_to_write 'for (volatile int step = 0; step < 9000; step++) continue'
    lacks_findings spin-wait
}
check "a poll that always returns at once, unless its events lead to work" always_writable

reads_from() {
    c_job -include fcntl.h -include time.h <<END
int main(void) { char byte; int file = open("$1", O_RDONLY);
    for (time_t end = time(0) + 2; time(0) < end;) read(file, &byte, 1); }
END
}

end_of_file() {
    reads_from /dev/null
    first_is note spin-wait '.fix.text | test("end of the file")'
    reads_from /dev/zero
    lacks_findings spin-wait
}
check "reading at the end of a file polls, but reading its bytes does not" end_of_file

watches_the_clock() {
    c_job -include time.h <<END
__attribute__((noinline)) static double now(void) { struct timespec at; clock_gettime(CLOCK_MONOTONIC, &at); return at.tv_sec + at.tv_nsec / 1e9; }
volatile long sum; int main(void) { double end = now() + 1.2;
    while (now() < end) $1;
}
END
}

empty_native_loop() {
    watches_the_clock continue
    first_is note spin-wait '.places[0].at == "job.c:10" and (.fix.text | test("sleep until"))'
    watches_the_clock 'sum += (long)work(0)'
    lacks_findings spin-wait
}
check "a loop that only watches the clock, but not one with a body" empty_native_loop

awaits_nothing() {
    needs python3
    cat >job.py <<END
import asyncio
async def main():
    timer = asyncio.ensure_future(asyncio.sleep(1.5))
    while not timer.done():
        await asyncio.sleep(0)
        $1
asyncio.run(main())
END
    record python3 job.py
}

event_loop_turns() {
    awaits_nothing pass
    first_is note spin-wait '.places[0].at == "job.py:5" and (.fix.text | test("await the task"))'
    awaits_nothing 'sum(range(5000))'
    lacks_findings spin-wait
}
check "a task that keeps awaiting sleep(0), unless it works between" event_loop_turns

finish
