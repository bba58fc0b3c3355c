/* For each CPU, a track that says who had it, and a counter of its load. */
#include <math.h>

#include "tools/views/describe.h"
#include "tools/views/export/loads.h"
#include "tools/views/export/perfetto.h"

/* One CPU in one slice. */
struct occupancy {
    const struct thread *thread; /* the last busy one that was met */
    int threads;
};

static struct occupancy *occupancies_of(struct arena *arena, const struct model *model,
                                        const struct host *host)
{
    int limit = host->topology.cpu_limit;
    struct occupancy *grid =
        arena_allocate(arena, (size_t)limit * model->slice_count, sizeof *grid);
    list_each (thread, &host->threads) {
        for (int at = 0; at < (*thread)->slice_count; at++) {
            int slice = (*thread)->first_slice + at;
            struct activity activity = thread_loads(model, *thread, slice);
            if (activity.cpu < 0 || activity.cpu >= limit ||
                activity.run + activity.wait < BUSY_LOAD)
                continue;
            struct occupancy *cell = &grid[activity.cpu * model->slice_count + slice];
            *cell = (struct occupancy){*thread, cell->threads + 1};
        }
    }
    return grid;
}

static bool occupancies_match(const struct lane *lane, const struct occupancy *row, int a, int b)
{
    if (row[a].threads != row[b].threads)
        return false;
    return row[a].threads > 1 ? cell_is_queued(lane->cells[a]) == cell_is_queued(lane->cells[b])
                              : row[a].thread == row[b].thread;
}

static void write_occupants(struct perfetto *perfetto, struct arena *arena, uint64_t track,
                            const struct lane *lane, const struct occupancy *row)
{
    for (int first = 0, end = 0; first < lane->slice_count; first = end) {
        while (end < lane->slice_count && occupancies_match(lane, row, first, end))
            end++;
        const struct thread *thread = row[first].thread;
        if (!thread)
            continue;
        const char *name =
            row[first].threads == 1
                ? arena_format(arena, "%s %d", thread_title(arena, thread, 1), thread->tid)
                : arena_format(arena, "%d threads%s", row[first].threads,
                               cell_is_queued(lane->cells[first]) ? " queued" : "");
        track_slice(&perfetto->tracks, track, slice_start(perfetto->model, first),
                    slice_start(perfetto->model, end), name, NULL);
    }
}

static void write_counter(struct perfetto *perfetto, struct track track, const struct lane *lane,
                          bool waiting)
{
    track.is_counter = true;
    uint64_t id = track_add(&perfetto->tracks, track);
    double last = -1;
    for (int slice = 0; slice < lane->slice_count; slice++) {
        double load =
            round(100.0 * (waiting ? lane->cells[slice].wait : lane->cells[slice].run)) / 100;
        if (load != last && slice_is_sampled(lane->host, slice))
            track_count(&perfetto->tracks, id, slice_start(perfetto->model, slice), last = load);
    }
}

static void write_totals(struct perfetto *perfetto, const struct host *host, uint64_t parent)
{
    struct cell cells[SLICES_MAX];
    struct lane lane = {.host = host, .cells = cells, .slice_count = perfetto->model->slice_count};
    for (int slice = 0; slice < lane.slice_count; slice++)
        cells[slice] = host_cell(host, slice);
    write_counter(perfetto, (struct track){.name = "CPUs used", .parent = parent}, &lane, false);
    if (host->has_wait_times)
        write_counter(perfetto,
                      (struct track){.name = "Threads waiting for a CPU", .parent = parent}, &lane,
                      true);
}

void perfetto_write_cpus(struct perfetto *perfetto, const struct host *host, uint64_t parent)
{
    struct arena arena = {0};
    const struct occupancy *grid = occupancies_of(&arena, perfetto->model, host);
    struct lanes lanes = host_cpu_lanes(&arena, perfetto->model, host);
    uint64_t group = track_add(&perfetto->tracks, (struct track){.name = "CPUs", .parent = parent});
    write_totals(perfetto, host, group);
    list_each (lane, &lanes) {
        int cpu = lane->cpu->cpu;
        struct track track = {.name = arena_format(&arena, "CPU %d", cpu), .parent = group};
        uint64_t id = track_add(&perfetto->tracks, track);
        if (cpu < host->topology.cpu_limit)
            write_occupants(perfetto, &arena, id, lane, grid + (size_t)cpu * lane->slice_count);
        track.name = arena_format(&arena, "CPU %d load", cpu);
        write_counter(perfetto, track, lane, false);
    }
    arena_free(&arena);
}
