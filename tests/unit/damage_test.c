/* A trace that is cut at any byte, or has any block zeroed, gives exactly the calls whose records
 * are whole, or a refusal that names the file. */
#include <stdlib.h>
#include <unistd.h>

#include "tests/tools/trace_file.h"
#include "tests/unit/files.h"
#include "tests/unit/tap.h"
#include "tools/findings/findings.h"

#define CALLS 30
#define PID 41
#define KILLED_WRITER_HOLE_MAX 511

static const char path[] = "n1.trace";
static char whole[16384];
static size_t whole_size;
static struct {
    size_t start, end;
} calls[CALLS];

static void put_call(struct trace_file *file, int call)
{
    double time = (call + 1) / 10.0;
    struct record_sample sample = {.pid = PID, .tid = PID, .run_us = 100000};

    trace_put(file, SET_AFFINITY, time, PID, PID, (struct record_set_affinity){.target = PID});
    calls[call].start = file->header.end;
    trace_add_cpus(file, TAG_MASK, "0");
    trace_put(file, WINDOW, time, 0, 0, (struct record_window){100000, WINDOW_WAIT_TIMES, 0, 0, 0});
    calls[call].end = file->header.end;
    trace_add(file, TAG_ITEMS, (uint8_t[]){100}, 1);
    trace_put(file, SAMPLES, time, 0, 0, (struct record_samples){100000});
    trace_add(file, TAG_ITEMS, &sample, sizeof sample);
}

static void make_whole(void)
{
    struct trace_file file;

    trace_file_open(&file, path, "5f3a", "elsewhere");
    trace_put(&file, JOB, 0, PID, PID, (struct record_job){.online_cpus = 1});
    trace_add_cpus(&file, TAG_MASK, "0");
    trace_put(&file, TOPOLOGY, 0, 0, 0, (struct record_topology){1});
    trace_add(&file, TAG_ITEMS, &(struct record_cpu){.capacity = 1024}, sizeof(struct record_cpu));
    trace_put(&file, PROCESS_START, 0, PID, PID, (struct record_process_start){.parent_pid = 1});
    trace_put(&file, EXEC, 0, PID, PID, (struct record_exec){.rank = -1});
    trace_add_strings(&file, TAG_COMMAND, "python\0train.py");
    for (int call = 0; call < CALLS; call++)
        put_call(&file, call);
    trace_put(&file, PROCESS_EXIT, CALLS / 10.0, PID, PID, (struct record_process_exit){0});
    trace_file_close(&file);
    FILE *stream = fopen(path, "r");
    whole_size = fread(whole, 1, sizeof whole, stream);
    fclose(stream);
}

static bool is_intact(const char *bytes, size_t size, size_t start, size_t end)
{
    return end <= size && memcmp(bytes + start, whole + start, end - start) == 0;
}

static bool has_whole_calls(const struct model *model, const char *bytes, size_t size)
{
    size_t found = 0;
    for (int call = 0; call < CALLS; call++) {
        if (!is_intact(bytes, size, calls[call].start, calls[call].end))
            continue;
        if (found == model->events.count ||
            fabs(model->events.items[found++].time - (call + 1) / 10.0) > 1e-6)
            return false;
    }
    return found == model->events.count;
}

/* Returns what is wrong with the way that these bytes are read, or NULL. */
static const char *misreading(const char *bytes, size_t size, bool must_admit_loss)
{
    char buffer[512];
    struct text error = text_over(buffer, sizeof buffer);
    FILE *stream = fopen(path, "r+");
    struct diagnosis diagnosis;

    if (fwrite(bytes, 1, size, stream) != size || fclose(stream) != 0 || truncate(path, size) != 0)
        return "cannot be written";
    struct model *model =
        model_load(path, &(struct model_filter){.event_kinds = 1 << EVENT_SET_AFFINITY}, &error);
    if (!model && size >= calls[0].end && is_intact(bytes, size, 0, sizeof(struct trace_header)))
        return "is refused, though calls survive";
    if (!model)
        return strstr(buffer, path) ? NULL : "is refused without its name";
    diagnosis_make(&diagnosis, model);
    const char *fault = NULL;
    if (!has_whole_calls(model, bytes, size))
        fault = "does not give the calls that are whole";
    else if (must_admit_loss && (model->complete || diagnosis.verdict == VERDICT_HEALTHY))
        fault = "passes for complete";
    diagnosis_free(&diagnosis);
    model_free(model);
    return fault;
}

static void test_cuts(void)
{
    const char *fault = NULL;
    size_t size = 0;

    while (size < whole_size && !(fault = misreading(whole, size, true)))
        size++;
    tap_str(fault, NULL, "cut at each byte up to %zu", size);
}

/* A short run of zeros looks like a call that was killed before it returned, which is no loss. */
static void test_zeroed_blocks(size_t block)
{
    const char *fault = NULL;
    size_t start = 0;

    for (; start < whole_size && !fault; start += block < 64 ? block : 64) {
        char bytes[sizeof whole];
        size_t length = start + block < whole_size ? block : whole_size - start;

        memcpy(bytes, whole, whole_size);
        memset(bytes + start, 0, length);
        size_t in_header =
            start < sizeof(struct trace_header) ? sizeof(struct trace_header) - start : 0;
        fault = misreading(bytes, whole_size, length > in_header + KILLED_WRITER_HOLE_MAX);
    }
    tap_str(fault, NULL, "%zu bytes zeroed at each place up to %zu", block, start);
}

int main(void)
{
    files_begin();
    make_whole();
    tap_str(misreading(whole, whole_size, false), NULL, "the whole trace gives every call");
    test_cuts();
    for (size_t block = 8; block <= 4096; block *= 8)
        test_zeroed_blocks(block);
    return tap_done();
}
