/* The model, from traces written by hand: races between writers, reused ids, slices and damage. */
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tests/tools/trace_file.h"
#include "tests/unit/files.h"
#include "tests/unit/tap.h"
#include "tools/model/model.h"

enum {
    MAIN = 100,
    ALL_EVENTS = (1 << EVENT_KIND_COUNT) - 1
};

static const char path[] = "n1.trace";
static char message[512];
static struct trace_file file;
static struct model *model;

static struct record_call call_from(const char *library, enum route route)
{
    return (struct record_call){.origin.library = trace_name(&file, library), .route = route};
}

#define put_exec(time, pid, command, variables)                                   \
    do {                                                                          \
        trace_put(&file, EXEC, time, pid, pid, (struct record_exec){.rank = -1}); \
        trace_add_strings(&file, TAG_COMMAND, command);                           \
        trace_add_strings(&file, TAG_VARIABLES, variables);                       \
    } while (0)

static void put_fork(double time, int parent, int child)
{
    trace_put(&file, PROCESS_START, time, child, child,
              (struct record_process_start){.parent_pid = parent, .parent_tid = parent});
}

static void put_pin(double time, const char *library, int target, const char *cpus)
{
    struct record_set_affinity call = {call_from(library, ROUTE_SYSCALL), target};
    trace_put(&file, SET_AFFINITY, time, MAIN, MAIN, call);
    trace_add_cpus(&file, TAG_MASK, cpus);
}

static void put_seen(double time, const char *cpus)
{
    trace_put(&file, MASK_SEEN, time, MAIN, MAIN, (struct record_mask_seen){0});
    trace_add_cpus(&file, TAG_MASK, cpus);
}

/* One second that ends at `time`, in which the main thread ran for `run` seconds on CPU 1. */
static void put_second(double time, double run)
{
    struct record_sample sample = {MAIN, MAIN, .run_us = run * 1e6, .wait_us = 100000, .cpu = 1};
    trace_put(&file, WINDOW, time, 0, 0,
              (struct record_window){.length_us = 1000000, .flags = WINDOW_WAIT_TIMES});
    trace_put(&file, SAMPLES, time, 0, 0, (struct record_samples){1000000});
    trace_add(&file, TAG_ITEMS, &sample, sizeof sample);
}

static void begin(void)
{
    trace_file_open(&file, path, "5f3a", "n1");
    trace_put(&file, JOB, 0, MAIN, MAIN, (struct record_job){.online_cpus = 4});
    trace_add_cpus(&file, TAG_MASK, "0-3");
    put_fork(0, 1, MAIN);
    put_exec(0, MAIN, "python\0-u\0jobs/train.py", "OMP_PROC_BIND=true");
}

static void reload(struct model_filter filter)
{
    struct text error = text_over(message, sizeof message);
    filter.event_kinds = ALL_EVENTS;
    model_free(model);
    model = model_load(path, &filter, &error);
}

static void end_and_load(void)
{
    trace_put(&file, PROCESS_EXIT, 10, MAIN, MAIN, (struct record_process_exit){0});
    trace_file_close(&file);
    reload((struct model_filter){0});
}

static int count_events(enum event_kind kind)
{
    int count = 0;
    list_each (event, &model->events)
        count += event->kind == kind;
    return count;
}

static const struct process *process_at(size_t index)
{
    return model->hosts.items[0]->processes.items[index];
}

static const struct thread *thread_at(size_t index)
{
    return model->first_process->threads.items[index];
}

static const char *mask_at(const struct thread *thread, double time)
{
    int slice = (int)((time - model->from) / model->slice_s);
    return arena_cpu_list(&model->arena, thread_activity(model, thread, slice).binding->cpus);
}

static void test_thread_records_in_either_order(void)
{
    begin();
    struct record_call call = call_from("/lib/libgomp.so.1", ROUTE_PTHREAD_CREATE);
    trace_put(&file, THREAD_CREATE, 1, MAIN, MAIN, (struct record_thread_create){call, 1});
    put_pin(1.0001, "libgomp.so.1", 101, "2");
    trace_put(&file, THREAD_START, 1.001, MAIN, 101, (struct record_thread_start){.serial = 1});
    trace_put(&file, THREAD_EXIT, 2, MAIN, 101, (struct record_thread_exit){.user_us = 500000});
    trace_put(&file, THREAD_START, 2.101, MAIN, 101, (struct record_thread_start){.serial = 2});
    trace_put(&file, THREAD_CREATE, 2.1, MAIN, MAIN, (struct record_thread_create){call, 2});
    trace_put(&file, THREAD_CREATE, 9, MAIN, MAIN, (struct record_thread_create){call, 3});
    end_and_load();
    tap_int(model->first_process->threads.count, 3, "a reused thread id is a new thread");
    tap_int(count_events(EVENT_THREAD_START), 3, "a thread that never ran still has its event");
    tap_str(thread_at(2)->origin->library->name, "libgomp.so.1", "a late call names the creator");
    tap_str(mask_at(thread_at(1), 1.5), "2", "a pin made before the thread's first record holds");
    tap_str(mask_at(thread_at(2), 5), "0-3", "and does not pass to the next with that id");
    tap_near(thread_at(1)->cpu_s, 0.5, 1e-6, "a thread that was never sampled keeps its CPU time");
    tap_int(model->first_process->pools.items[0].size, 1,
            "a pool's size is the most alive at once");
}

static void test_blame_survives_a_probe(void)
{
    begin();
    put_pin(1, "libomp.so", MAIN, "0");
    put_pin(1.001, "libmkl_core.so", MAIN, "1");
    put_pin(1.002, "libmkl_core.so", MAIN, "2");
    put_seen(1.0025, "1");
    put_pin(1.003, "libmkl_core.so", MAIN, "0");
    put_seen(1.1, "0");
    end_and_load();
    tap_str(thread_at(0)->binding->origin->library->name, "libomp.so", "a probe takes no blame");
    tap_str(mask_at(thread_at(0), 0.5), "0-3", "the launch mask holds before the pin");
    tap_str(mask_at(thread_at(0), 1.05), "0", "the longest mask speaks for a slice");
    tap_int(count_events(EVENT_MASK_CHANGE), 0, "a reading that raced with a call is no change");
}

static void test_change_from_outside(void)
{
    begin();
    put_seen(2.001, "1");
    put_pin(2, "libomp.so", MAIN, "1");
    put_seen(5, "3");
    end_and_load();
    tap_int(count_events(EVENT_MASK_CHANGE), 1,
            "only the reading that no call explains is a change");
    tap_int(thread_at(0)->binding->source, BOUND_OBSERVED, "it is marked as observed");
    tap_str(mask_at(thread_at(0), 7), "3", "and holds from then on");
}

static void test_tree_roles_and_variables(void)
{
    begin();
    put_fork(1, MAIN, 200);
    put_exec(1.1, 200, "python\0-c\0work(fd=7)", "OMP_PROC_BIND=true\0OMP_NUM_THREADS=1");
    put_fork(1.2, MAIN, 201);
    put_exec(1.3, 201, "python\0-c\0work(fd=12)", "OMP_PROC_BIND=true\0OMP_NUM_THREADS=1");
    put_fork(1.4, MAIN, 202);
    put_exec(1.5, 202, "cat", "");
    struct record_spawn spawn = {call_from("libc.so.6", ROUTE_POSIX_SPAWN), 202};
    trace_put(&file, PROCESS_EXIT, 1.6, 202, 202, (struct record_process_exit){.wait_status = -1});
    trace_put(&file, SPAWN, 1.39, MAIN, MAIN, spawn);
    trace_put(&file, PROCESS_EXIT, 1.7, 202, 202, (struct record_process_exit){.wait_status = 9});
    put_fork(1.8, 200, 202);
    end_and_load();
    tap_int(count_events(EVENT_PROCESS_START), 5, "each process starts once, with a reused id too");
    tap_str(model->name, "train.py", "a job is named after its script");
    tap_ok(process_at(1)->role == ROLE_WORKER && process_at(2)->role == ROLE_WORKER,
           "alike siblings are workers");
    tap_int(process_at(3)->role, ROLE_MAIN, "an unlike one is not");
    tap_int(process_at(3)->route, ROUTE_POSIX_SPAWN,
            "a call recorded after the child's end finds it");
    tap_int(process_at(3)->wait_status, 9, "the parent tells how it ended");
    tap_str(process_variable(process_at(1), "OMP_NUM_THREADS")->set_by_name, "train.py",
            "a variable that only the child has was set by its parent");
    tap_ok(!process_variable(process_at(1), "OMP_PROC_BIND")->set_by,
           "the user's is set by nobody");
    reload((struct model_filter){.pid = 200});
    tap_int(model->hosts.items[0]->processes.count, 2, "--pid keeps a process and its descendants");
    reload((struct model_filter){.pid = 999});
    tap_ok(!model && strstr(message, "no process 999"), "and names one that is not there");
}

static void test_python_helpers_and_missing_ranks(void)
{
    begin();
    put_fork(1, MAIN, 200);
    put_exec(1.1, 200, "python\0-c\0from multiprocessing.forkserver import main", "");
    put_fork(2, 200, 201);
    end_and_load();
    tap_str(process_at(1)->name, "forkserver", "Python's fork server has a name of its own");
    tap_str(process_at(2)->name, "train.py", "and its workers have their script's");
    trace_file_open(&file, path, "5f3a", "n1");
    trace_put(&file, EXEC, 0, MAIN, MAIN, (struct record_exec){.rank = 1, .ranks = 4});
    end_and_load();
    tap_ok(!model->complete && strstr(model->gaps.items[0], "Only 1 of 4 ranks"),
           "missing ranks show");
}

static void test_time_filter(void)
{
    begin();
    for (int second = 1; second <= 10; second++)
        put_second(second, second <= 5 ? 0.2 : 0.8);
    end_and_load();
    tap_near(thread_at(0)->cpu_s, 5, 1e-4, "samples add up");
    tap_near(thread_activity(model, thread_at(0), 70).run, 0.8, 1e-4, "and spread over slices");
    tap_int(thread_activity(model, thread_at(0), 70).cpu, 1, "with their CPU");
    reload((struct model_filter){.last = 2.5});
    tap_near(thread_at(0)->cpu_s, 2, 1e-4, "--last counts its part of a window");
    tap_near(thread_at(0)->wait_s, 0.25, 1e-4, "of waiting too");
    tap_near(model->hosts.items[0]->used, 0.8, 1e-4, "and the load is that of the time asked for");
    reload((struct model_filter){.from = 11});
    tap_ok(!model && strstr(message, "10.000 s long"), "a time past the end is refused");
}

static void overwrite(off_t offset, int byte, size_t count)
{
    char bytes[64];
    int descriptor = open(path, O_WRONLY);
    if (pwrite(descriptor, memset(bytes, byte, count), count, offset) != (ssize_t)count)
        err(2, "%s", path);
    close(descriptor);
    reload((struct model_filter){0});
}

static void test_holes_and_unknown_kinds(void)
{
    begin();
    trace_begin(&file, 60000, 1, MAIN, MAIN, "from the future", 16);
    put_seen(1, "0-3");
    trace_flush(&file);
    off_t hole = (off_t)file.header.end;
    put_second(1, 1);
    put_pin(2, "libomp.so", MAIN, "1");
    end_and_load();
    tap_ok(model->complete && count_events(EVENT_SET_AFFINITY) == 1, "an unknown kind is skipped");
    overwrite(hole + 24, 0xff, 1);
    tap_ok(!model->complete && count_events(EVENT_SET_AFFINITY) == 1, "a damaged record is missed");
    overwrite(hole, 0, 8);
    tap_ok(model->complete && count_events(EVENT_SET_AFFINITY) == 1,
           "one that was never committed is no loss");
    if (truncate(path, hole) != 0)
        err(2, "%s", path);
    reload((struct model_filter){0});
    tap_ok(!model->complete && strstr(model->gaps.items[0], "cut short"),
           "a cut between records shows");
    overwrite(offsetof(struct trace_header, start_wall_ns), 0, 32);
    tap_ok(!model->complete, "a zeroed header is not passed off as whole");
    overwrite(offsetof(struct trace_header, version), TRACE_VERSION + 1, 1);
    tap_ok(!model && strstr(message, "newer trace format"), "a newer format is refused by name");
}

static void test_time_of_threads_cut_off_by_the_exit(void)
{
    begin();
    trace_put(&file, THREAD_START, 1, MAIN, MAIN + 1, (struct record_thread_start){0});
    put_second(9, 1);
    trace_put(&file, PROCESS_EXIT, 10, MAIN, MAIN, (struct record_process_exit){.user_us = 3e6});
    trace_file_close(&file);
    reload((struct model_filter){0});
    tap_near(model->hosts.items[0]->slices[model->slice_count - 1].run, 2, 0.01,
             "what they used after the last sample is the job's, not a neighbour's");
}

static void test_thread_born_during_a_look(void)
{
    struct record_sample sample = {MAIN, MAIN + 1, .run_us = 200000, .cpu = 1};
    begin();
    trace_put(&file, THREAD_START, 4.9, MAIN, MAIN + 1, (struct record_thread_start){0});
    trace_put(&file, SAMPLES, 5, 0, 0, (struct record_samples){5000000});
    trace_add(&file, TAG_ITEMS, &sample, sizeof sample);
    sample.run_us = 900000;
    trace_put(&file, SAMPLES, 6, 0, 0, (struct record_samples){1000000});
    trace_add(&file, TAG_ITEMS, &sample, sizeof sample);
    end_and_load();
    tap_near(thread_activity(model, thread_at(1), 10).run, 0, 0, "nothing runs before it starts");
    tap_near(thread_activity(model, thread_at(1), 50).run, 1, 0.01, "or faster than the clock");
    tap_near(thread_at(1)->cpu_s, 1.1, 0.001, "and its time is kept");
}

/* What the monitor writes when it first finds a thread. */
static void put_first_look(double time, int tid, double birth)
{
    trace_put(&file, THREAD_START, birth, MAIN, tid,
              (struct record_thread_start){.call.flags = FLAG_OBSERVED});
    trace_put(&file, THREAD_NAME, time, MAIN, tid, (struct record_thread_name){FLAG_OBSERVED});
    trace_put(&file, MASK_SEEN, time, MAIN, tid, (struct record_mask_seen){FLAG_OBSERVED});
    trace_add_cpus(&file, TAG_MASK, "0-3");
    struct record_sample sample = {MAIN, tid, .run_us = 1000};
    trace_put(&file, SAMPLES, time, 0, 0, (struct record_samples){100000});
    trace_add(&file, TAG_ITEMS, &sample, sizeof sample);
}

static void test_thread_that_is_slow_to_end(void)
{
    begin();
    for (int tid = 101; tid <= 102; tid++) {
        trace_put(&file, THREAD_START, 1, MAIN, tid, (struct record_thread_start){.serial = tid});
        trace_put(&file, THREAD_EXIT, 2, MAIN, tid, (struct record_thread_exit){0});
    }
    put_first_look(6, 101, 1);
    put_first_look(6, 102, 5);
    end_and_load();
    tap_int(count_events(EVENT_THREAD_START), 3, "a thread seen long after its exit is no new one");
    tap_ok(thread_at(3)->tid == 102 && thread_at(3)->observed, "but one born later with its id is");
}

int main(void)
{
    files_begin();
    test_thread_records_in_either_order();
    test_blame_survives_a_probe();
    test_change_from_outside();
    test_tree_roles_and_variables();
    test_python_helpers_and_missing_ranks();
    test_time_filter();
    test_thread_born_during_a_look();
    test_time_of_threads_cut_off_by_the_exit();
    test_thread_that_is_slow_to_end();
    test_holes_and_unknown_kinds();
    model_free(model);
    return tap_done();
}
