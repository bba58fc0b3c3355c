/* Which processes are workers: several alike children of one program, alive at the same time. */
#include "tools/model/loader.h"

/* Their children are separate commands, however alike. */
static const char *const command_runners[] = {"sh",   "bash", "dash", "zsh",   "ksh",   "fish",
                                              "tcsh", "csh",  "make", "gmake", "ninja", "busybox"};

static bool runs_commands(const struct process *process)
{
    for (size_t at = 0; process->program && at < ARRAY_LENGTH(command_runners); at++)
        if (strcmp(path_base(process->program), command_runners[at]) == 0)
            return true;
    return false;
}

/* Workers' command lines differ only in numbers, such as an index or a descriptor. */
static uint64_t likeness(const struct process *process)
{
    uint64_t hash = process->has_execed;
    if (process->has_execed)
        for (const char *at = process->command; at && *at; at++)
            if (*at < '0' || *at > '9')
                hash = hash * 1099511628211U ^ (uint8_t)*at;
    return hash;
}

static bool can_be_worker(const struct process *process)
{
    return process->rank == process->parent->rank &&
           !(process->has_execed && process->command && strstr(process->command, "ipykernel"));
}

static void children_assign(const struct process *parent)
{
    struct map last_to_end = {0};
    list_each (item, &parent->children) {
        struct process *child = *item;
        if (!can_be_worker(child))
            continue;
        uint64_t key = likeness(child);
        struct process *sibling = map_get(&last_to_end, key);
        if (sibling && sibling->end > child->start)
            sibling->role = child->role = ROLE_WORKER;
        if (!sibling || child->end > sibling->end)
            map_set(&last_to_end, key, child);
    }
    map_free(&last_to_end);
}

void roles_assign(struct loader *loader)
{
    list_each (state, &loader->processes)
        if ((*state)->process.children.count > 1 && !runs_commands(&(*state)->process))
            children_assign(&(*state)->process);
}
