#include "tools/machine/outlook.h"

#include <stdlib.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "shim/base/options.h"
#include "shim/job/image.h"
#include "tools/machine/environment.h"
#include "tools/machine/processor.h"

static void names_read(struct outlook *outlook)
{
    struct utsname system = {0};
    char model[128];
    uname(&system);
    outlook->host = arena_string(&outlook->arena, span_of(system.nodename));
    outlook->kernel = arena_string(&outlook->arena, span_of(system.release));
    if (processor_model(model, sizeof model))
        outlook->processor = arena_string(&outlook->arena, span_of(model));
}

static int string_compare(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static void variables_gather(struct outlook *outlook, char *const *environment)
{
    for (char *const *variable = environment; *variable; variable++) {
        struct span rest = span_of(*variable);
        if (strchr(*variable, '=') && variable_is_listed(span_take(&rest, '=')))
            *list_add(&outlook->arena, &outlook->variables) = *variable;
    }
    if (outlook->variables.count)
        qsort((void *)outlook->variables.items, outlook->variables.count, sizeof(const char *),
              string_compare);
}

static void allowed_decide(struct outlook *outlook, const struct options *options)
{
    outlook->allowed = outlook->limits.cpuset;
    if (options->cpus_choice == CPUS_LIST)
        cpuset_intersect(&outlook->allowed, &options->cpus);
    if (options->cpus_choice == CPUS_UNSET || cpuset_is_empty(&outlook->allowed))
        outlook->allowed = outlook->mask;
    outlook->cores = topology_count_cores(&outlook->topology, &outlook->allowed);
}

static void budget_decide(struct outlook *outlook, const struct options *options)
{
    const struct record_limits *numbers = &outlook->limits.numbers;
    outlook->quota =
        numbers->quota_us ? (double)numbers->quota_us / (double)numbers->period_us : -1;
    outlook->budget = outlook->cores;
    if (outlook->quota > 0 && outlook->quota < outlook->cores) {
        outlook->budget = outlook->quota < 1 ? 1 : (int)outlook->quota;
        outlook->budget_cause = BUDGET_BY_QUOTA;
    }
    if (options->budget) {
        outlook->budget = options->budget;
        outlook->budget_cause = BUDGET_BY_SETTING;
    }
}

bool outlook_read(struct outlook *outlook, int pid, void (*complain)(const char *line))
{
    *outlook = (struct outlook){0};
    if (cpuset_get_affinity(pid, &outlook->mask) < 0)
        return false;
    names_read(outlook);
    topology_read(&outlook->topology);
    struct process_groups groups = {0};
    if (!limits_read(&outlook->limits, &groups, pid ? pid : getpid()))
        outlook->limits.cpuset = outlook->topology.online;
    cpuset_intersect(&outlook->limits.cpuset, &outlook->topology.online);

    char *const *environment = pid ? environment_read(&outlook->arena, pid) : environ;
    struct options options;
    options_parse(&options, environment, complain);
    outlook->rank = launcher_rank(environment);
    variables_gather(outlook, environment);
    allowed_decide(outlook, &options);
    budget_decide(outlook, &options);
    return true;
}

void outlook_free(struct outlook *outlook)
{
    topology_free(&outlook->topology);
    arena_free(&outlook->arena);
}
