#include "tools/findings/spinning.h"

#include "tools/findings/fix.h"
#include "tools/findings/pools.h"

/* A thread that never sleeps makes fewer voluntary switches a second than this. */
#define SLEEPLESS 5

const struct variable *spinning_variable(const struct process *process)
{
    static const char *const settings[][2] = {
        {"GOMP_SPINCOUNT", "infinite"},
        {"GOMP_SPINCOUNT", "infinity"},
        {"KMP_BLOCKTIME", "infinite"},
        {"OMP_WAIT_POLICY", "active"},
    };
    for (size_t index = 0; index < ARRAY_LENGTH(settings); index++) {
        const struct variable *variable = process_variable(process, settings[index][0]);
        if (variable_is(variable, settings[index][1]))
            return variable;
    }
    return NULL;
}

/* The driver and MPI poll in ordinary code, so there the library is the sign. */
static bool is_in_polling_library(const struct load *load)
{
    enum runtime_class class = library_class(load->library);
    return (class == CLASS_GPU || class == CLASS_MPI) && load->sleeps < 100 * load_demand(load);
}

static bool is_likely_spinning(const struct squad *squad, const struct load *load)
{
    const struct process *process = squad->process;
    if (process->host->has_profile || load_demand(load) < 0.9 || load->sleeps >= SLEEPLESS)
        return false;
    bool is_alone = squad->run + squad->wait - load_demand(load) < BUSY_DEMAND;
    if (is_alone && process_library(process, CLASS_GPU))
        return true;
    bool can_wait = process->threads.count > 1 || process_library(process, CLASS_MPI);
    if (can_wait && load->system >= 0.5 * load->run)
        return true;
    /* Such a team's first thread never sleeps at a barrier, so it is outside any parallel region.
     */
    const struct load *first = squad->loads.items;
    return library_class(load_pool(load)) == CLASS_OPENMP && spinning_variable(process) &&
           (!first->thread->is_main || !load_is_busy(first));
}

void spinning_infer(struct squad *squad)
{
    list_each (load, &squad->loads)
        if (load->profiled ? is_in_polling_library(load) : is_likely_spinning(squad, load))
            load->spin = load->run;
}

void spinning_fix(struct survey *survey, struct finding *finding, const struct process *process,
                  const struct library *pool)
{
    if (pool->runtime == RUNTIME_OPENBLAS) {
        fix_variable(survey, finding, process, "OPENBLAS_THREAD_TIMEOUT", "4");
    } else if (library_class(pool) == CLASS_OPENMP) {
        fix_variable(survey, finding, process, "OMP_WAIT_POLICY", "passive");
        /* Either would win over the policy. */
        const char *own = pool->runtime == RUNTIME_GNU_OPENMP ? "GOMP_SPINCOUNT" : "KMP_BLOCKTIME";
        if (process_variable(process, own))
            fix_variable(survey, finding, process, own, "0");
    }
}
