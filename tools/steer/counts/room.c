#include "tools/steer/counts/room.h"

#include <math.h>

#define QUEUE_WAIT 0.25
#define SLIGHT_EXCESS_PER_CPU (1 / 6.0)

/* What others run takes nothing from a quota, until they fill the CPUs beyond it. */
static double capacity_left(const struct shared_load *shared, double foreign)
{
    return fmin(shared->capacity, shared->cpus - foreign);
}

double excess_of(const struct shared_load *shared, double foreign)
{
    return shared->contenders - capacity_left(shared, foreign);
}

/* Each team gets an equal part of what the fixed threads leave. `slack` is the part of a CPU by
 * which a thread may be short and still be kept. */
int count_that_fits(const struct process_load *process, const struct shared_load *shared,
                    double foreign, double slack)
{
    double spare = process->shares_pool ? 0 : capacity_left(shared, foreign) - shared->fixed;
    int fits = 1 + (int)fmax(0, floor((spare + slack) / fmax(shared->teams, 1)));
    return !process->is_all_or_one ? fits : fits * fits <= process->count ? 1 : process->count;
}

/* Other programs get no CPU time that a process's teams have. A quota makes that too uneven. */
int count_when_queueing(const struct process_load *process, const struct shared_load *shared)
{
    int fits = count_that_fits(process, shared, shared->foreign, QUEUE_EXCESS);
    int fits_alone = count_that_fits(process, shared, 0, QUEUE_EXCESS);
    double team_run = (process->run - process->fixed) / fmax(process->teams, 1);
    int has = shared->capacity < shared->cpus ? 1 : 1 + (int)fmax(0, floor(team_run + 0.1));
    return has < fits || process->is_all_or_one ? fits : has < fits_alone ? has : fits_alone;
}

bool is_queueing(const struct process_load *process, const struct shared_load *shared)
{
    return (process->count || process->spins) &&
           ((shared->is_capped && excess_of(shared, 0) >= 1 - ROOM_EXCESS) ||
            (process->wait >= QUEUE_WAIT && excess_of(shared, shared->foreign) >= QUEUE_EXCESS));
}

bool excess_is_slight(const struct process_load *process, const struct shared_load *shared)
{
    return !process->shares_pool && !shared->is_capped && shared->teams <= 1 &&
           excess_of(shared, shared->foreign) < SLIGHT_EXCESS_PER_CPU * shared->capacity;
}
