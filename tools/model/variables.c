/* Each process's threading variables, and who set them. A child shares its parent's list until
 * either changes it. */
#include "tools/model/loader.h"

enum {
    VARIABLES_MAX = 512
};

static struct variable *variable_named(const struct process *process, const char *interned_name)
{
    list_each (variable, &process->variables)
        if (variable->name == interned_name)
            return variable;
    return NULL;
}

/* A value that the process did not have before comes from whoever ran the exec: its own earlier
 * image, such as env, or else its parent's. */
void variables_from_exec(struct loader *loader, struct process_state *state, struct span block,
                         double time)
{
    struct process *process = &state->process;
    const struct process *setter = state->images ? process : process->parent;
    struct process before = *process;
    process->variables.items = NULL;
    process->variables.count = 0;
    state->shares_variables = false;
    while (block.length && process->variables.count < VARIABLES_MAX) {
        struct span text = span_take(&block, '\0');
        const char *name = intern_text(loader, span_take(&text, '='));
        const char *value = intern_text(loader, text);
        const struct variable *known = variable_named(&before, name);
        struct variable changed = {.name = name,
                                   .value = value,
                                   .set_by = setter,
                                   .set_by_name = setter ? process->name : NULL,
                                   .origin = intern_origin(loader, NULL),
                                   .time = time};
        *list_add(loader->arena, &process->variables) =
            known && known->value == value ? *known : changed;
    }
}

static void variables_unshare(struct loader *loader, struct process_state *state)
{
    struct process shared = state->process;
    state->process.variables.items = NULL;
    state->process.variables.count = 0;
    state->shares_variables = false;
    list_each (variable, &shared.variables)
        *list_add(loader->arena, &state->process.variables) = *variable;
}

void replay_variable(struct loader *loader, const struct record *record, double time)
{
    struct event event = event_of_call(loader, EVENT_SET_VARIABLE, record, time);
    event.text = intern_text(loader, record_field(record, TAG_TEXT));
    event.value = intern_text(loader, record_field(record, TAG_VALUE));
    if (!event.text)
        return;
    event_add(loader, &event);
    rewrite_add(loader, &event);

    struct process_state *state = process_state_of(event.process);
    struct process *process = &state->process;
    const struct variable *known = variable_named(process, event.text);
    bool unchanged = known ? known->value == event.value : !event.value;
    if (unchanged || event.error || event.dry_run || time > loader->model->to ||
        process->variables.count >= VARIABLES_MAX)
        return;
    if (state->shares_variables)
        variables_unshare(loader, state);
    struct variable *variable =
        known ? variable_named(process, event.text) : list_add(loader->arena, &process->variables);
    *variable = (struct variable){.name = event.text,
                                  .value = event.value,
                                  .set_by = process,
                                  .set_by_name = process->name,
                                  .origin = event.origin,
                                  .time = time,
                                  .by_policy = event.rewritten};
}
