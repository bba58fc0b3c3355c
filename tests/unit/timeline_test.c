/* The timeline says no more than the samples show. */
#include <stdlib.h>
#include <unistd.h>

#include "tests/tools/trace_file.h"
#include "tests/unit/files.h"
#include "tests/unit/tap.h"
#include "tools/views/describe.h"
#include "tools/views/timeline/timeline.h"

enum {
    PID = 100,
    SECONDS = 10
};

static struct arena arena;
static struct trace_file file;

static void put_mask(double time, const char *cpus)
{
    trace_put(&file, SET_AFFINITY, time, PID, PID, (struct record_set_affinity){.target = PID});
    trace_add_cpus(&file, TAG_MASK, cpus);
}

/* One busy thread that no sample placed. It has CPU 0 in its first second and at its end, and CPUs
 * 0-1 between. CPU 1 is busy, and so is CPU 3, which is not the job's. */
static void write_trace(const char *path)
{
    static const struct record_cpu cpus[] = {
        {.cpu = 0}, {.cpu = 1, .core = 1}, {.cpu = 2, .core = 2}, {.cpu = 3, .core = 3}};
    static const uint8_t busy[] = {0, 100, 0, 100};
    trace_file_open(&file, path, "1", "n1");
    trace_put(&file, JOB, 0, PID, PID, (struct record_job){.online_cpus = 4});
    trace_add_cpus(&file, TAG_MASK, "0-1");
    trace_put(&file, TOPOLOGY, 0, 0, 0, (struct record_topology){1});
    trace_add(&file, TAG_ITEMS, cpus, sizeof cpus);
    trace_put(&file, PROCESS_START, 0, PID, PID, (struct record_process_start){0});
    put_mask(0, "0");
    put_mask(1, "0-1");
    for (int end = 1; end <= SECONDS; end++) {
        trace_put(&file, WINDOW, end, 0, 0, (struct record_window){.length_us = 1000000});
        trace_add(&file, TAG_ITEMS, busy, sizeof busy);
    }
    put_mask(SECONDS - 0.01, "0");
    trace_put(&file, PROCESS_EXIT, SECONDS, PID, PID,
              (struct record_process_exit){.user_us = SECONDS * 1000000});
    trace_file_close(&file);
}

int main(void)
{
    const char *path = "n1.trace";
    char buffer[256];
    struct text error = text_over(buffer, sizeof buffer);
    files_begin();
    write_trace(path);
    struct model *model = model_load(path, NULL, &error);
    if (!model)
        errx(1, "%s", buffer);
    int middle = model->slice_count / 2;
    struct timeline cpus = {.model = model, .by = BY_CPU, .rows_max = 3};
    struct timeline threads = {.model = model, .by = BY_THREAD, .rows_max = 3};
    timeline_build(&arena, &cpus);
    timeline_build(&arena, &threads);

    tap_int((int)cpus.lanes.count, 3, "CPUs that are not allowed share a row");
    tap_str(cpus.lanes.items[2].note, "not allowed", "and say so");
    tap_near(cpus.lanes.items[0].cells[middle].run, 0, 0.01,
             "an idle CPU gets none of the unplaced time");
    tap_near(cpus.lanes.items[1].cells[middle].run, 1, 0.01, "the busy allowed CPU gets it");
    tap_near(cpus.lanes.items[1].cells[middle].others, 0, 0.01,
             "and it is not called a stranger's");
    tap_near(cpus.lanes.items[2].cells[middle].others, 1, 0.01, "unlike the load outside the mask");
    tap_ok(!threads.lanes.items[0].note, "the thread is said to be neither idle nor on CPU 0");
    tap_ok(thread_usual_binding(model, threads.lanes.items[0].thread)->cpu_count == 2,
           "its usual mask is the one that held longest");
    model_free(model);
    arena_free(&arena);
    return tap_done();
}
