#include "tools/views/places/shares.h"

#include <math.h>
#include <string.h>

#include "tools/findings/causes/killed.h"
#include "tools/views/groups.h"
#include "tools/views/places/source.h"

/* Of the capacity. A place below the first is not named, and a row below the second not shown. */
#define NAMED_MIN 0.02
#define SHOWN_MIN 0.005
#define UNSAMPLED_MIN 0.05

enum part {
    PART_IDLE,
    PART_WORK,
    PART_SPIN,
    PART_OVERHEAD,
    PART_TAKEN,
    PART_COUNT
};

static const char *const part_names[] = {"idle", "work", "spinning", "overhead", "taken"};

/* Outside Python nothing is called an import. */
#define PURPOSE_LOAD PURPOSE_COUNT

static const char *const purpose_names[PURPOSE_COUNT + 1] = {
    [PURPOSE_LOAD] = "loading libraries",
    [PURPOSE_IMPORT] = "imports",
    [PURPOSE_COMPILE] = "compilation",
    [PURPOSE_DEVICE] = "starting the GPU",
    [PURPOSE_SPAWN] = "starting and ending processes or threads",
    [PURPOSE_HANDOFF] = "queues and hand-offs",
    [PURPOSE_LOCKING] = "locking",
};

/* What tells one row from another. Start-up has a row for each purpose, and no place. */
struct row_key {
    const struct place *place;
    uint16_t part;
    uint16_t purpose;
    uint16_t state;
    uint16_t is_started_there; /* the place only started the thread or process */
};

struct rows {
    struct arena *arena;
    struct groups groups;
    double sums[PART_COUNT];
};

static void rows_add(struct rows *rows, struct row_key key, double seconds)
{
    if (!(seconds > 0))
        return;
    rows->sums[key.part] += seconds;
    if (!key.place && key.purpose == PURPOSE_WORK)
        return;
    uint64_t hash = hash_bytes(0, &key, sizeof key);
    struct group *group = map_get(&rows->groups.by_key, hash);
    if (group) {
        group->weight += seconds;
        return;
    }
    struct row_key *kept = arena_allocate(rows->arena, 1, sizeof *kept);
    *kept = key;
    groups_add(rows->arena, &rows->groups, hash, kept, seconds);
}

/* A stack is charged for spinning CPUs as well as idle ones, but here spinning has its own rows. */
static double idle_without_spin(const struct stack_time *time)
{
    const struct host_slice *slices = time->thread->process->host->slices + time->first_slice;
    double idle = 0;
    double spin = 0;
    for (int at = 0; time->idle_s > 0 && at < time->slice_count; at++) {
        idle += slices[at].ledger.idle_s;
        spin += slices[at].ledger.spin_s;
    }
    return idle > 0 ? time->idle_s * idle / (idle + spin) : 0;
}

/* Such a line tells nothing of what the thread or process did. */
static bool is_line_of_start(const struct thread *thread, const struct place *place)
{
    return place->line && (thread->is_main || (place->file == thread->origin->python_path &&
                                               place->line == thread->origin->python_line));
}

static bool place_only_started(const struct thread *thread, const struct place *place)
{
    const struct origin *origin = thread->is_main ? thread->process->origin : thread->origin;
    return place && place->line && origin && place->file == origin->python_path &&
           place->line == origin->python_line;
}

static void rows_add_time(struct rows *rows, const struct stack_time *time)
{
    enum purpose purpose = stack_purpose(time->stack);
    if (purpose == PURPOSE_IMPORT && !time->stack->has_python)
        purpose = PURPOSE_LOAD;
    bool startup = stack_is_startup(time->stack);
    const struct place *place = startup ? NULL : time->place;
    enum purpose phase = startup ? purpose : PURPOSE_WORK;
    bool started = purpose == PURPOSE_HANDOFF && place_only_started(time->thread, place);
    rows_add(
        rows,
        (struct row_key){place, PART_IDLE, phase, startup ? STATE_RUNNING : time->state, started},
        idle_without_spin(time));
    rows_add(rows, (struct row_key){place, PART_SPIN, phase, STATE_RUNNING, started}, time->spin_s);
    if (!time->stack && (!place || is_line_of_start(time->thread, place)))
        return;
    rows_add(rows,
             (struct row_key){place, purpose == PURPOSE_WORK ? PART_WORK : PART_OVERHEAD, purpose,
                              STATE_RUNNING, started},
             time->cpu_s - time->spin_s);
}

static const char *row_words(struct arena *arena, const struct row_key *key)
{
    const char *purpose = purpose_names[key->purpose];
    if (!key->place)
        return key->part == PART_OVERHEAD ? purpose : arena_format(arena, "during %s", purpose);
    const char *at = key->is_started_there ? arena_format(arena, "the pool from %s", key->place->at)
                                           : key->place->at;
    const char *preposition = key->is_started_there ? "in" : place_preposition(key->place, true);
    if (key->part == PART_WORK && strcmp(at, GO_RUNTIME) == 0)
        return "or overhead, in " GO_RUNTIME;
    if (key->part == PART_IDLE && key->state <= STATE_SPINNING)
        return arena_format(arena, "while %s%s %s", strcmp(preposition, "near") ? "" : "code near ",
                            at, key->state == STATE_RUNNING ? "ran" : "spun");
    if (key->part == PART_IDLE)
        return arena_format(arena, "while %s waited on %s", at, thread_state_name(key->state));
    return arena_format(arena, "%s%s%s %s", purpose ? purpose : "", purpose ? " " : "", preposition,
                        at);
}

static void add_share(struct arena *arena, struct shares *shares, struct share share)
{
    if (share.fraction >= SHOWN_MIN)
        *list_add(arena, shares) = share;
}

struct sharing {
    const struct model *model;
    size_t named_max;
    struct rows rows;
    struct map quoted; /* the places whose source has been shown */
    struct shares shares;
};

/* The kernel takes about this long to end a process, after the last record of its CPU time. */
#define TEARDOWN_S 0.0015
#define THREAD_TEARDOWN_S 25e-6

static const char *words_taken(const struct model *model, double fraction)
{
    double teardown_s = 0, unseen_s = 0, capacity_s = 0;
    list_each (host, &model->hosts) {
        teardown_s += TEARDOWN_S * (double)(*host)->processes.count;
        list_each (thread, &(*host)->threads)
            teardown_s += THREAD_TEARDOWN_S * fmax((double)(*thread)->folded, 1);
        unseen_s += host_unseen_ends_s(*host);
        capacity_s += (*host)->ledger.capacity_s;
    }
    if (unseen_s > fraction * capacity_s / 4 && unseen_s > capacity_s / 50)
        return "by other programs, or by the job's own processes just before they were killed";
    return teardown_s > fraction * capacity_s / 4 && teardown_s > capacity_s / 100
               ? "by other programs, or by the kernel as it ended the job's processes and threads"
               : "by other programs or the hypervisor";
}

static void add_part(struct sharing *sharing, enum part part, double seconds)
{
    struct arena *arena = sharing->rows.arena;
    double capacity = sharing->model->ledger.capacity_s;
    double rest = seconds / capacity;
    /* Stacks are samples, and may add up to a little more than the kernel's counters. */
    double scale = fmin(1, seconds / sharing->rows.sums[part]) / capacity;
    bool named = false;
    list_each (group, &sharing->rows.groups) {
        const struct row_key *key = (*group)->items[0];
        struct share share = {.part = part_names[part], .fraction = (*group)->weight * scale};
        bool has_room = (size_t)(group - sharing->rows.groups.items) < sharing->named_max;
        if (key->part != part || share.fraction < NAMED_MIN || (named && !has_room))
            continue;
        named = true;
        share.words = row_words(arena, key);
        if (key->place && !map_get(&sharing->quoted, (uintptr_t)key->place)) {
            share.source = source_line(arena, sharing->model, key->place);
            map_set(&sharing->quoted, (uintptr_t)key->place, sharing);
        }
        add_share(arena, &sharing->shares, share);
        rest -= share.fraction;
    }
    double unsampled = (seconds - sharing->rows.sums[part]) / capacity;
    if (part == PART_WORK && sharing->model->has_stacks && unsampled >= UNSAMPLED_MIN) {
        add_share(arena, &sharing->shares,
                  (struct share){part_names[part], unsampled, "or overhead: no sample shows which",
                                 NULL});
        rest -= unsampled;
        named = true;
    }
    const char *rest_words = part == PART_TAKEN ? words_taken(sharing->model, rest) : NULL;
    if (named)
        rest_words = part == PART_IDLE ? "at other times" : "elsewhere";
    add_share(arena, &sharing->shares, (struct share){part_names[part], rest, rest_words, NULL});
}

struct shares shares_of(struct arena *arena, const struct model *model, size_t named_max)
{
    const struct ledger *ledger = &model->ledger;
    struct sharing sharing = {.model = model, .named_max = named_max, .rows = {.arena = arena}};
    struct groups *rows = &sharing.rows.groups;
    if (!(ledger->capacity_s > 0) || model->sampled_s <= 0)
        return sharing.shares;
    list_each (host, &model->hosts)
        list_each (thread, &(*host)->threads)
            list_each (time, &(*thread)->stack_times)
                rows_add_time(&sharing.rows, time);
    groups_finish(rows);
    groups_sort_heaviest_first(rows);

    double left[PART_COUNT] = {ledger->idle_s, ledger->work_s, ledger->spin_s, ledger->overhead_s,
                               ledger->taken_s};
    for (int round = 0; round < PART_COUNT; round++) {
        enum part largest = PART_IDLE;
        for (enum part part = PART_IDLE; part < PART_COUNT; part++)
            largest = left[part] > left[largest] ? part : largest;
        if (left[largest] > 0)
            add_part(&sharing, largest, left[largest]);
        left[largest] = 0;
    }
    map_free(&sharing.quoted);
    return sharing.shares;
}
