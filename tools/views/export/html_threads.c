/* A host's threads and processes, as page/job.js reads them. They refer to each other by index. */
#include <math.h>

#include "tools/util/phrases.h"
#include "tools/views/describe.h"
#include "tools/views/export/html.h"
#include "tools/views/export/loads.h"
#include "tools/views/export/series.h"
#include "tools/views/groups.h"

#define BINDINGS_MAX 10000

/* Things in the order in which they were first met. */
struct numbering {
    LIST(const void *) list;
    struct map numbers;
};

struct listing {
    struct arena arena;
    struct json *json;
    const struct model *model;
    const struct host *host;
    struct numbering processes, threads, bindings;
};

/* -1 where it has none. */
static int64_t number_of(const struct numbering *numbering, const void *item)
{
    const size_t *number = map_get(&numbering->numbers, (uintptr_t)item);
    return number ? (int64_t)*number : -1;
}

static int64_t number_give(struct arena *arena, struct numbering *numbering, const void *item)
{
    if (item && number_of(numbering, item) < 0) {
        size_t *number = arena_allocate(arena, 1, sizeof *number);
        *number = numbering->list.count;
        *list_add(arena, &numbering->list) = item;
        map_set(&numbering->numbers, (uintptr_t)item, number);
    }
    return number_of(numbering, item);
}

/* The busiest threads, in the order of the tree, with their processes. */
static void choose_threads(struct listing *listing)
{
    struct groups threads = {0};
    struct map chosen = {0};
    list_each (thread, &listing->host->threads)
        groups_add(&listing->arena, &threads, (uintptr_t)*thread, *thread,
                   fmax(0, (*thread)->cpu_s) + fmax(0, (*thread)->wait_s));
    groups_finish(&threads);
    groups_sort_heaviest_first(&threads);
    for (size_t at = 0; at < threads.count && at < PAGE_THREADS_MAX; at++)
        map_set(&chosen, (uintptr_t)threads.items[at]->items[0], listing);
    list_each (process, &listing->host->processes) {
        list_each (thread, &(*process)->threads) {
            if (!map_get(&chosen, (uintptr_t)*thread))
                continue;
            number_give(&listing->arena, &listing->processes, *process);
            number_give(&listing->arena, &listing->threads, *thread);
        }
    }
    map_free(&chosen);
}

static void write_times(const struct listing *listing, double cpu_s, double wait_s)
{
    json_number(listing->json, "cpu_s", cpu_s >= 0 ? cpu_s : NAN, 4);
    json_number(listing->json, "wait_s",
                listing->host->has_wait_times && wait_s >= 0 ? wait_s : NAN, 4);
}

static void write_process(struct listing *listing, const void *item)
{
    const struct process *process = item;
    struct arena *arena = &listing->arena;
    struct json *json = listing->json;
    const struct process *parent = process->parent;
    const char *remark = arena_format(arena, "pid %d", process->pid);
    while (parent && number_of(&listing->processes, parent) < 0)
        parent = parent->parent;
    if (process->ended && process->wait_status > 0)
        remark = phrase_join(arena, remark, ", ", phrase_ending(arena, process->wait_status));
    json_integer(json, "pid", process->pid);
    json_integer(json, "parent", number_of(&listing->processes, parent));
    json_string(json, "title", process_title(arena, process, 1));
    json_string(json, "command", process->has_execed ? html_command(arena, process) : NULL);
    json_string(json, "remark", remark);
    json_bool(json, "is_worker", process->role == ROLE_WORKER);
    json_string(json, "origin", origin_words(arena, process->origin));
    write_times(listing, process->cpu_s, process->wait_s);
}

/* A CPU and a binding are stored one higher, which leaves 0 for "unknown". */
static void write_thread_slices(struct listing *listing, const struct thread *thread)
{
    struct series run = {0}, wait = {0}, places = {0}, bindings = {0};
    for (int slice = 0; slice < listing->model->slice_count; slice++) {
        struct activity activity = thread_loads(listing->model, thread, slice);
        if (listing->bindings.list.count < BINDINGS_MAX)
            number_give(&listing->arena, &listing->bindings, activity.binding);
        series_add_load(&run, activity.run);
        series_add_load(&wait, activity.wait);
        series_add(&places, (uint32_t)(activity.cpu + 1));
        series_add(&bindings, (uint32_t)(number_of(&listing->bindings, activity.binding) + 1));
    }
    series_write(listing->json, "places", &places);
    series_write(listing->json, "bindings", &bindings);
    json_object_begin(listing->json, "loads");
    series_write(listing->json, "run", &run);
    series_write(listing->json, "wait", &wait);
    json_object_end(listing->json);
}

static void write_thread(struct listing *listing, const void *item)
{
    const struct thread *thread = item;
    struct json *json = listing->json;
    json_integer(json, "tid", thread->tid);
    json_integer(json, "process", number_of(&listing->processes, thread->process));
    json_bool(json, "is_main", thread->is_main);
    json_string(json, "title", thread_title(&listing->arena, thread, 1));
    json_string(json, "name", thread->name);
    json_string(json, "origin", origin_words(&listing->arena, thread->origin));
    json_number(json, "start", thread->start, 6);
    json_number(json, "end", thread->end, 6);
    json_cpus(json, "mask", thread->binding ? thread->binding->cpus : NULL);
    write_times(listing, thread->cpu_s, thread->wait_s);
    write_thread_slices(listing, thread);
}

static void write_binding(struct listing *listing, const void *item)
{
    static const char *const sources[] = {
        [BOUND_AT_LAUNCH] = "as it was launched",
        [BOUND_BY_CALL] = "set by a call",
        [BOUND_BY_POLICY] = "set by the policy",
        [BOUND_OBSERVED] = "set from outside, or by a program without the shim",
    };
    const struct binding *binding = item;
    struct arena *arena = &listing->arena;
    const char *caller =
        binding->source == BOUND_BY_CALL ? origin_words(arena, binding->origin) : NULL;
    json_string(listing->json, "cpus", cpus_words(arena, binding->cpus));
    json_string(listing->json, "source",
                caller ? arena_format(arena, "set by %s", caller) : sources[binding->source]);
}

static void write_each(struct listing *listing, const char *key, const struct numbering *numbering,
                       void (*write)(struct listing *listing, const void *item))
{
    json_array_begin(listing->json, key);
    list_each (item, &numbering->list) {
        json_object_begin(listing->json, NULL);
        write(listing, *item);
        json_object_end(listing->json);
    }
    json_array_end(listing->json);
}

static bool finding_is_on_host(const struct finding *finding, const struct host *host)
{
    list_each (each, &finding->hosts)
        if (*each == host)
            return true;
    return !finding->hosts.count;
}

static void write_evidence(const struct listing *listing, const struct finding *finding)
{
    struct json *json = listing->json;
    json_object_begin(json, NULL);
    json_array_begin(json, "cpus");
    cpuset_each (cpu, &finding->cpus)
        json_integer(json, NULL, cpu);
    json_array_end(json);
    json_array_begin(json, "threads");
    list_each (thread, &finding->threads)
        if (number_of(&listing->threads, *thread) >= 0)
            json_integer(json, NULL, number_of(&listing->threads, *thread));
    json_array_end(json);
    json_object_end(json);
}

void html_write_threads(struct page *page, struct json *json, const struct host *host)
{
    struct listing listing = {.json = json, .model = page->model, .host = host};
    choose_threads(&listing);
    write_each(&listing, "processes", &listing.processes, write_process);
    write_each(&listing, "threads", &listing.threads, write_thread);
    write_each(&listing, "bindings", &listing.bindings, write_binding);
    json_integer(json, "threads_left_out",
                 (int64_t)(host->threads.count - listing.threads.list.count));
    json_array_begin(json, "evidence");
    list_each (finding, &page->diagnosis.findings) {
        if (finding_is_on_host(finding, host))
            write_evidence(&listing, finding);
        else
            json_null(json, NULL);
    }
    json_array_end(json);
    map_free(&listing.processes.numbers);
    map_free(&listing.threads.numbers);
    map_free(&listing.bindings.numbers);
    arena_free(&listing.arena);
}
