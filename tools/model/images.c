/* What a process runs: its program, its rank, its runtimes and its allowed CPUs. */
#include "tools/model/loader.h"

enum {
    THREAD_NAME_LENGTH_MAX = 15
};

static int count_or_unknown(int32_t count)
{
    return count >= 0 ? count : -1;
}

static void image_note_rank(struct loader *loader, struct process *process,
                            const struct record *record)
{
    const struct record_exec *exec = record->body;
    struct span launcher = record_field(record, TAG_LAUNCHER);
    if (launcher.length)
        process->launcher = intern_text(loader, launcher);
    if (exec->rank < 0)
        return;
    process->rank = exec->rank;
    process->local_rank = count_or_unknown(exec->local_rank);
    process->ranks = count_or_unknown(exec->ranks);
    process->local_ranks = count_or_unknown(exec->local_ranks);
}

/* An exec ends the other threads, unloads the libraries and renames the main thread. */
static void image_replace(struct loader *loader, struct process_state *state, double time)
{
    struct process *process = &state->process;
    for (size_t at = 1; at < process->threads.count; at++)
        if (process->threads.items[at]->start < time && !state->existing)
            thread_end(loader, thread_state_of(process->threads.items[at]), time);
    size_t kept = 0;
    list_each (loaded, &process->runtimes)
        if (!loaded->inherited && !state->images)
            process->runtimes.items[kept++] = *loaded;
    process->runtimes.count = kept;
    if (state->images)
        process->count_calls.count = process->cpu_queries.count = 0;
    state->images++;
}

static void image_name(struct loader *loader, struct process_state *state,
                       const struct record *record)
{
    struct process *process = &state->process;
    struct span arguments = record_field(record, TAG_COMMAND);
    process->program = intern_text(loader, record_field(record, TAG_PATH));
    process->command = command_joined(loader, arguments);
    process->name = command_short_name(loader, arguments, process->program);
    struct span name = span_of(path_base(arguments.length ? intern_text(loader, arguments) : ""));
    if (name.length > THREAD_NAME_LENGTH_MAX)
        name.length = THREAD_NAME_LENGTH_MAX;
    if (name.length)
        process_main_thread(state)->thread.name = intern_text(loader, name);
}

void replay_exec(struct loader *loader, const struct record *record, double time)
{
    struct event event = event_of_call(loader, EVENT_EXEC, record, time);
    struct process_state *state = process_state_of(event.process);
    struct process *process = &state->process;
    event.text = command_joined(loader, record_field(record, TAG_COMMAND));
    event.value = intern_text(loader, record_field(record, TAG_PATH));
    /* From outside, a fork shows only in having its parent's command line. */
    bool only_forked =
        event.observed && !state->images && process->parent && event.text == process->command;
    if (!only_forked)
        event_add(loader, &event);
    if (event.error)
        return;

    const struct cpuset *mask = intern_mask(loader, record_field(record, TAG_MASK));
    if (mask && !process->parent && !state->images && !event.observed && !process->allowed_by)
        process->allowed = mask;
    struct span variables = record_field(record, TAG_VARIABLES);
    if (variables.start || !event.observed)
        variables_from_exec(loader, state, variables, time);
    image_note_rank(loader, process, record);
    if (!only_forked) {
        image_replace(loader, state, time);
        image_name(loader, state, record);
        process->has_execed = true;
        process->observed = event.observed;
    }
    struct thread_state *main = process_main_thread(state);
    mask_begin(loader, main, main->own, mask, time);
}

void replay_library(struct loader *loader, const struct record *record, double time)
{
    const struct record_library *loaded = record->body;
    struct library *library = (struct library *)intern_library(loader, loaded->library);
    if (!library)
        return;
    /* The writer has seen the file's symbols, which say more than its name. */
    if (loaded->runtime && loaded->runtime < RUNTIME_COUNT)
        library->runtime = loaded->runtime;
    struct process_state *state = process_find(loader, record->head->pid, time);
    list_each (known, &state->process.runtimes)
        if (known->library == library)
            return;
    *list_add(loader->arena, &state->process.runtimes) =
        (struct loaded_library){library, time, false};
    struct event event = event_about(EVENT_RUNTIME_LOAD, process_main_thread(state), time);
    event.text = library->name;
    event.value = runtime_info(library->runtime)->title;
    event_add(loader, &event);
}

void replay_allowed(struct loader *loader, const struct record *record, double time)
{
    unsigned flags = ((const struct record_allowed *)record->body)->flags;
    const struct cpuset *cpus = intern_mask(loader, record_field(record, TAG_MASK));
    if (!cpus || flags & FLAG_DRY_RUN)
        return;
    struct process_state *state = process_find(loader, record->head->pid, time);
    state->process.allowed = cpus;
    state->process.allowed_by = flags & FLAG_REWRITTEN
                                    ? "AFFSHIM_CPUS"
                                    : intern_text(loader, record_field(record, TAG_TEXT));
    struct binding binding = {.cpus = cpus,
                              .source = BOUND_AT_LAUNCH,
                              .origin = intern_origin(loader, NULL),
                              .setter = &state->process,
                              .time = time};
    binding_apply(loader, process_main_thread(state), binding_make(loader, binding), time);
}
