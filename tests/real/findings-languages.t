#!/usr/bin/env bash
# Causes that no hook and no thread's state shows: counts set in the source, and goroutines.
source "$(dirname "$0")/../lib/tap.sh"
source "$ROOT/tests/lib/judge.sh"
needs two_cpus

# go_job: records the statements on standard input, which begin at line 11, as a Go program's.
go_job() {
    needs go
    { cat && echo '}'; } >body
    cat - body >job.go <<'END'
package main
import ("runtime"; "sync"; "sync/atomic"; "time")
var mutex, _ = sync.Mutex{}, atomic.AddInt64
var group sync.WaitGroup
var end, _ = time.Now().Add(1500 * time.Millisecond), runtime.NumCPU()
var sum int
//go:noinline
func work() { for step := 0; step < 3000000; step++ { sum = sum*31 + step } }
func start(task func()) { group.Add(1); go func() { for time.Now().Before(end) { task() }; group.Done() }() }
func main() { defer group.Wait()
END
    GOCACHE=$SCRATCH/go go build -o job job.go
    rm -rf traces
    afftrace run --trace traces -- ./job 2>/dev/null
    report traces
}

go_batches() {
    go_job <<'END'
spin := func(turns int) { own := 1; for step := 0; step < turns*3000000; step++ { own = own*31 + step }; if own == 0 { sum++ }; group.Done() }
for time.Now().Before(end) { group.Add(2); go spin(2); go spin(12); group.Wait() }
END
    first_is note serial '.cause.text | test("uneven, and awaited in batches")'
}
check "Go: uneven batches" go_batches

go_lock() {
    go_job <<'END'
locked := func() {
mutex.Lock()
work()
mutex.Unlock()
}
start(locked); start(locked)
END
    first_is problem lock-contention '[.places[].at] == ["job.go:8", "job.go:12"]'
}
check "Go: the work under a lock, and where the others wait for it" go_lock

go_sleeps_under_a_lock() {
    go_job <<'END'
locked := func() { mutex.Lock()
time.Sleep(20 * time.Millisecond)
mutex.Unlock() }
for count := 0; count < 4; count++ { start(locked) }
END
    first_is problem lock-contention '[.places[].at] == ["job.go:12", "job.go:11"] and (.fix.text | test("before that wait"))'
    lacks_findings latency-bound
}
check "Go: a wait under a lock" go_sleeps_under_a_lock

# go_workers COUNT STATEMENT: main gives those workers their tasks, each followed by the statement.
go_workers() {
    go_job <<END
tasks, done := make(chan int), make(chan int, 9999)
for count := 0; count < $1; count++ { go func() { for range tasks { work(); done <- 1 } }() }
for time.Now().Before(end) { tasks <- 1; $2 }
END
}

go_channels() {
    go_workers 3 '<-done'
    first_is note serial '.cause.text | test("waited for a task at job.go:12")'
    go_workers 1 ''
    first_is note serial '.cause.text | test("waited to be sent at job.go:13")'
}
check "Go: tasks that are sent one at a time, or have one receiver" go_channels

go_atomic() {
    go_job <<'END'
var shared int64
start(func() { for turn := 0; turn < 1000000; turn++ { atomic.AddInt64(&shared, 1) } })
start(func() { for turn := 0; turn < 1000000; turn++ { atomic.AddInt64(&shared, 1) } })
END
    first_is problem lock-contention '.summary | test("shared variable")'
}
check "Go: an atomic counter that two goroutines share" go_atomic

go_false_sharing() {
    go_job <<'END'
own := new([8]int64)
for at := 0; at < 2; at++ { counter := &own[at]; start(func() { for turn := 0; turn < 100000; turn++ { atomic.AddInt64(counter, 1) }; runtime.Gosched() }) }
END
    first_is note lock-contention '.cause.text | test("false sharing")'
}
check "Go: counters that lie side by side, whose goroutines change threads" go_false_sharing

go_select() {
    go_job <<'END'
a, b := make(chan int), make(chan int)
start(func() { for turn := 0; turn < 100000; turn++ {
select {
case <-a:
case <-b:
default:
} } })
END
    first_is note spin-wait '.places[0].at == "job.go:13" and (.fix.text | test("without a default"))'
}
check "Go: a select with a default case polls" go_select

go_select_among_workers() {
    go_job <<'END'
a, b := make(chan int), make(chan int)
start(work); start(work)
start(func() { for turn := 0; turn < 100000; turn++ { select { case <-a: case <-b: default: } } })
END
    rm job.go
    report traces
    first_is note spin-wait '.places[0].at == "job.go:13"'
}
check "Go: so it does beside workers, and once its source is gone" go_select_among_workers

go_channel() {
    go_job <<'END'
items := make(chan int)
go func() { for item := range items { sum += item } }()
start(func() { for item := 0; item < 1000; item++ { items <- item } })
END
    first_is problem handoff
}
check "Go: tiny items through a channel" go_channel

go_garbage() {
    go_job <<'END'
allocate := func() { for turn := 0; turn < 1000; turn++ { sum += len(make([]int32, 4096+sum&1)) } }
start(allocate); start(allocate)
END
    first_is note garbage-collection '.fix.text | test("GOGC")'
}
check "Go: a buffer for each step" go_garbage

go_count() {
    go_job <<<"runtime.GOMAXPROCS($1); start(work)"
    first_is note "$2" '.places[0].at == "job.go:8"'
}
check "Go: GOMAXPROCS(1) in the source" go_count 1 capped
check "Go: or GOMAXPROCS of a variable" go_count sum+1 capped
check "Go: but not a count that only has a 1 in it" go_count 'runtime.NumCPU() + 1' serial

go_sleeps() {
    go_job <<<'start(func() { time.Sleep(20 * time.Millisecond) })'
    first_is note latency-bound '(.evidence | test("on a timer")) and .places[0].at == "job.go:11"'
    go_job <<<'for count := 0; count < 200; count++ { start(func() { time.Sleep(20 * time.Millisecond) }) }'
    lacks_findings latency-bound
}
check "Go: one sleep after another, but not many at once" go_sleeps

opencv_count() {
    needs env:wheels
    printf '%s\n' 'import cv2' '# cv2.setNumThreads(0)' 'cv2.setNumThreads(1)' >helpers.py
    printf '%s\n' 'import time, cv2, numpy' 'import helpers' \
        'image, end = numpy.ones((900, 900), "uint8"), time.time() + 2' \
        'while time.time() < end: cv2.bilateralFilter(image, 15, 50, 50)' >job.py
    record "$ENVS/wheels/bin/python" job.py
    first_is note capped '.cause.python == "helpers.py:3" and .places[0].at == "job.py:4"'
}
check "OpenCV's count, in the source" opencv_count

finish
