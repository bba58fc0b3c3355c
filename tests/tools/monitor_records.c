/* monitor_records [TRACE]: the monitor's own records as one JSON array, just as they were written.
 * Each sample is an item of its own. Those about a thread carry its latest name. */
#include <stdio.h>

#include "tools/trace/locate.h"
#include "tools/trace/reader.h"
#include "tools/util/map.h"
#include "tools/views/json.h"

static struct arena arena;
static struct json json;
static struct map paths, thread_names;

static const char *text_of(const struct record *record, enum record_tag tag)
{
    return arena_string(&arena, record_field(record, tag));
}

static void mask_write(const char *key, const struct record *record, enum record_tag tag)
{
    struct cpuset cpus;
    struct span bytes = record_field(record, tag);
    cpuset_from_bytes(&cpus, bytes.start ?: "", bytes.length);
    json_cpus(&json, key, &cpus);
}

static void item_begin(const char *kind, const struct record *record, int pid, int tid)
{
    json_object_begin(&json, NULL);
    json_string(&json, "kind", kind);
    json_number(&json, "t", (double)record->head->time_ns / 1e9, 6);
    json_integer(&json, "pid", pid);
    json_integer(&json, "tid", tid);
    json_string(&json, "name", map_get(&thread_names, (uint64_t)tid));
}

#define FIELD(body, name) json_integer(&json, #name, (int64_t)(body)->name)

static void samples_write(const struct record *record)
{
    static const char *const sleeps[] = {NULL,    "futex", "poll",    "timer",
                                         "child", "disk",  "stopped", "deadlock"};
    struct span items = record_field(record, TAG_ITEMS);
    const struct record_sample *sample = (const void *)items.start;
    for (size_t left = items.length / sizeof *sample; left > 0; left--, sample++) {
        item_begin("sample", record, sample->pid, sample->tid);
        FIELD((const struct record_samples *)record->body, length_us);
        FIELD(sample, run_us);
        FIELD(sample, wait_us);
        FIELD(sample, sleeps);
        FIELD(sample, cpu);
        json_string(&json, "sleep", sleeps[sample->sleep]);
        json_object_end(&json);
    }
}

static void window_write(const struct record *record)
{
    const struct record_window *window = record->body;
    FIELD(window, length_us);
    FIELD(window, periods);
    FIELD(window, throttled_periods);
    FIELD(window, throttled_us);
    json_bool(&json, "wait_times", window->flags & WINDOW_WAIT_TIMES);
    json_bool(&json, "profiled", window->flags & WINDOW_PROFILED);
    struct span busy = record_field(record, TAG_ITEMS);
    json_array_begin(&json, "busy");
    for (size_t cpu = 0; cpu < busy.length; cpu++)
        json_integer(&json, NULL, (uint8_t)busy.start[cpu]);
    json_array_end(&json);
}

static void limits_write(const struct record *record)
{
    const struct record_limits *limits = record->body;
    FIELD(limits, quota_us);
    FIELD(limits, period_us);
    FIELD(limits, pids_max);
    FIELD(limits, memory_max);
    FIELD(limits, rlimit_processes);
    FIELD(limits, rlimit_stack);
    FIELD(limits, cgroup_version);
    FIELD(limits, memory_policy);
    mask_write("cpuset", record, TAG_MASK);
    mask_write("nodes", record, TAG_NODES);
    json_string(&json, "cgroup", text_of(record, TAG_PATH));
}

static void profile_write(const struct record *record)
{
    const struct record_profile *profile = record->body;
    json_string(&json, "library", map_get(&paths, profile->library));
    FIELD(profile, samples);
    FIELD(profile, spinning);
    FIELD(profile, yielding);
}

static void library_write(const struct record *record)
{
    const struct record_library *library = record->body;
    json_string(&json, "library", map_get(&paths, library->library));
}

static void mask_seen_write(const struct record *record)
{
    mask_write("cpus", record, TAG_MASK);
}

static void neighbour_write(const struct record *record)
{
    const struct record_neighbour *neighbour = record->body;
    FIELD(neighbour, length_us);
    FIELD(neighbour, run_us);
    json_string(&json, "program", text_of(record, TAG_TEXT));
    mask_write("cpus", record, TAG_MASK);
}

static void memory_write(const struct record *record)
{
    struct span items = record_field(record, TAG_ITEMS);
    json_array_begin(&json, "bytes");
    for (size_t at = 0; at < items.length; at += sizeof(int64_t)) {
        int64_t bytes;
        memcpy(&bytes, items.start + at, sizeof bytes);
        json_integer(&json, NULL, bytes);
    }
    json_array_end(&json);
}

static const struct {
    enum record_kind kind;
    const char *name;
    void (*write)(const struct record *record);
} kinds[] = {
    {RECORD_WINDOW, "window", window_write},     {RECORD_LIMITS, "limits", limits_write},
    {RECORD_PROFILE, "profile", profile_write},  {RECORD_LIBRARY, "library", library_write},
    {RECORD_MASK_SEEN, "mask", mask_seen_write}, {RECORD_NEIGHBOUR, "neighbour", neighbour_write},
    {RECORD_MEMORY, "memory", memory_write},
};

static void record_write(const struct record *record)
{
    const struct record_head *head = record->head;
    if (head->kind == RECORD_NAME)
        map_set(&paths, ((const struct record_name *)record->body)->number,
                (void *)path_base(text_of(record, TAG_TEXT)));
    if (head->kind == RECORD_THREAD_NAME)
        map_set(&thread_names, (uint64_t)head->tid, (void *)text_of(record, TAG_TEXT));
    if (head->kind == RECORD_SAMPLES)
        samples_write(record);
    for (size_t at = 0; at < ARRAY_LENGTH(kinds); at++) {
        if (kinds[at].kind != head->kind)
            continue;
        item_begin(kinds[at].name, record, head->pid, head->tid);
        kinds[at].write(record);
        json_object_end(&json);
    }
}

int main(int count, char **words)
{
    char buffer[1024];
    struct text error = text_over(buffer, sizeof buffer);
    struct job_locations jobs;
    struct trace_reader reader;
    if (!trace_locate(&arena, count > 1 ? words[1] : ".", &jobs, &error) ||
        !trace_open(&reader, jobs.items[jobs.count - 1].files.items[0], &error)) {
        fprintf(stderr, "%s\n", buffer);
        return 2;
    }
    json.file = stdout;
    json_array_begin(&json, NULL);
    for (struct record record; trace_next(&reader, &record);)
        record_write(&record);
    json_array_end(&json);
    json_line_end(&json);
    trace_close(&reader);
    return 0;
}
