#!/usr/bin/env bash
# Java's methods and lines, on each layout of HotSpot, and the findings that come of them.
source "$(dirname "$0")/../lib/tap.sh"
source "$ROOT/tests/lib/judge.sh"
have_x86_64() { [[ $(uname -m) == x86_64 ]]; }
needs two_cpus javac x86_64

# java_job [OPTION...]: records the statements on standard input, which begin at line 12, with $JAVA.
java_job() {
    { cat && echo 'pool.shutdown(); } }'; } >body
    cat - body >Job.java <<'END'
import java.util.*; import java.util.concurrent.*; import java.util.stream.*;
import java.util.concurrent.atomic.*; import java.util.concurrent.locks.*;
public class Job {
    static volatile long sum;
    static final long end = System.nanoTime() + 1_500_000_000L;
    static final ExecutorService pool = Executors.newFixedThreadPool(2);
    static boolean on() { return System.nanoTime() < end; }
    static long mix(long x, int steps) { while (steps-- > 0) x = x * 31 + (x >>> 7) + 1; return x; }
    static Future<?> start(Runnable task) { return pool.submit(() -> { while (on()) task.run(); }); }
    static void twice(Runnable task) { start(task); start(task); }
    public static void main(String[] words) throws Exception {
END
    javac --release 11 Job.java
    record "${JAVA:-java}" "$@" Job
}

# The gap in its lines takes the long form of a line table's entry.
lock() {
    [[ $1 == system ]] || { needs "env:$1" && local JAVA=$ENVS/$1/bin/java; }
    java_job "${@:2}" < <(
        echo 'Lock lock = new ReentrantLock(); twice(() -> { sum++;'
        printf '\n%.0s' {1..300}
        printf '%s\n' 'lock.lock();' 'sum += mix(sum, 500000);' 'lock.unlock(); });'
    )
    first_is problem lock-contention '[.places[].at] | sort == ["Job.java:313", "Job.java:8"]'
    afftrace export --format folded -o - "$TRACE" |
        contains - 'Thread.run in Java;.*\(Job.java:9\);.*\(Job.java:314\);Job.mix \(Job.java:8\) '
}
for release in java11 system java25; do
    check "$release: a lock's line, and the whole stack under it" lock "$release"
    check "$release: the same in the interpreter" lock "$release" -Xint
done

monitor() {
    java_job <<<'twice(() -> { synchronized (pool) { sum += mix(sum, 2000000); } });'
    first_is problem lock-contention 'any(.places[]; .at == "Job.java:12") and (.cause.text | startswith("the work near Job.java"))'
}
check "work in a synchronized block" monitor

shared_counter() {
    java_job <<<'var count = new AtomicLong(); twice(() -> { for (int i = 0; i < 100000; i++) count.incrementAndGet(); });'
    first_is problem lock-contention '.fix.text | test("LongAdder")'
}
check "one AtomicLong for two threads" shared_counter

one_by_one() {
    java_job <<<'while (on()) sum += pool.submit(() -> mix(sum, 30000000)).get();'
    first_is note serial '.cause.text | test("one thread had work at a time.*Job.java:12")'
}
check "each Future is awaited before the next task" one_by_one

sequential_stream() {
    java_job <<<'while (on()) sum += LongStream.range(0, 100).map(x -> mix(x, 1000000)).sum();'
    first_is note serial '.fix.text | test("parallel\\(\\)")'
}
check "a stream that is not parallel" sequential_stream

unsplit_stream() {
    java_job <<'END'
while (on()) sum += StreamSupport.stream(Spliterators.spliteratorUnknownSize(
    LongStream.range(0, 200).boxed().iterator(), 0), true).mapToLong(x -> mix(x, 1000000)).sum();
END
    json_holds report.json '.findings[0].fix.text | test("collect the items in a list")'
}
check "a parallel stream that does not split" unsplit_stream

parallel_stream() {
    java_job <<<'while (on()) sum += LongStream.range(0, 1000).parallel().map(x -> mix(x, 100000)).sum();'
    is_healthy handoff spin-wait lock-contention serial
}
check "one that does is healthy" parallel_stream

polling() {
    java_job <<<'var task = start(() -> sum += mix(sum, 1000000)); while (!task.isDone()) {}'
    first_is note spin-wait '.places[0].at == "Job.java:12"'
}
check "a loop around isDone" polling

joined_in_a_stream() {
    java_job <<<'sum = LongStream.generate(() -> 1).takeWhile(x -> on()).mapToObj(x -> CompletableFuture.supplyAsync(() -> mix(x, 9000000), pool)).mapToLong(CompletableFuture::join).sum();'
    first_is note serial '.fix.text | test("before waiting")'
}
check "a stream that joins each future as it is made" joined_in_a_stream

new_parsers() {
    java_job <<<'twice(() -> { try { javax.xml.parsers.SAXParserFactory.newInstance().newSAXParser(); } catch (Exception error) { sum++; } });'
    has startup '.fix.text | test("ThreadLocal")'
}
check "a parser for each message" new_parsers

empty_queue() {
    java_job <<<'var items = new ConcurrentLinkedQueue<Long>(); start(() -> items.add(mix(sum, 9000000))); new Timer(true).schedule(new TimerTask() { public void run() { items.add(0L); } }, 1500); for (Long item; (item = items.poll()) == null || item != 0;) {}'
    first_is note spin-wait '.summary | test("likely polling")'
}
check "a loop around a queue that is nearly always empty" empty_queue

empty_loop() {
    java_job <<<'var one = start(() -> { if (mix(sum, 1000000) == 0) sum++; }); pool.submit(() -> sum = one.get() == null ? 1 : 2); while (sum == 0) {}'
    first_is note spin-wait '.places[0].at == "Job.java:12"'
}
check "an empty loop on a volatile field" empty_loop

tiny_tasks() {
    java_job <<'END'
while (on()) { var all = new ArrayList<Future<Long>>();
for (int i = 0; i < 1000; i++) all.add(pool.submit(() -> mix(1, 5)));
for (var one : all) sum += one.get(); }
END
    first_is problem handoff
}
check "tasks of a few nanoseconds" tiny_tasks

new_threads() {
    java_job <<<'while (on()) { var one = new Thread(() -> sum++); one.start(); one.join(); }'
    first_is problem startup
    lacks_findings handoff
}
check "a new thread for each task" new_threads

jvm_for_each_item() {
    echo 'public class Job { public static void main(String[] words) {} }' >Job.java
    javac Job.java
    record sh -c 'seq 60 | xargs -P 2 -n 1 java Job'
    first_is problem startup '.cause.text | test("java workers that xargs starts")'
    says 'work [0-9]+% or overhead: no sample shows which'
}
check "a JVM for each item" jvm_for_each_item

executor() {
    java_job <<'END'
var one = new ThreadPoolExecutor(1, 8, 1, TimeUnit.SECONDS, new LinkedBlockingQueue<>());
for (int task = 0; task < 2; task++) one.submit(() -> { while (on()) sum += mix(sum, 100000); });
one.shutdown();
END
    first_is note capped '.fix.text | test("2 core threads")'
}
check "an executor with one core thread" executor

garbage() {
    java_job -Xmx128m <<<'start(() -> { var kept = new LinkedList<Long>(); for (long step = 0; step < 900000; step++) kept.add(step); });'
    has garbage-collection '.fix.text | test("primitive arrays")'
}
check "lists of boxed numbers" garbage

sleeps() {
    java_job <<<'while (on()) Thread.sleep(20);'
    first_is note latency-bound '(.evidence | test("on a timer")) and .places[0].at == "Job.java:12"'
}
check "Thread.sleep is a timer, and no lock" sleeps

finish
