#include "tools/monitor/stacks/newcomers.h"

#include <time.h>

#include "shim/common/base/sys.h"
#include "shim/common/trace/record.h"
#include "tools/monitor/emit.h"

#define LOOK_PERIOD_LEAST (40 * MILLISECOND)
#define LOOK_REST_PER_COST 500
/* A young job's threads may be brief, and be all that it has. */
#define THREAD_LOOK_PERIOD_LEAST (15 * MILLISECOND)
#define THREAD_LOOK_REST_PER_COST 100
#define THREAD_LOOKS_UNTIL (15 * SECOND)

void newcomers_find(struct newcomers *newcomers, struct tree *tree)
{
    uint64_t now_ns = record_now();
    bool hurries = newcomers->misses_threads && now_ns < THREAD_LOOKS_UNTIL;
    uint64_t rest_ns =
        hurries
            ? most(THREAD_LOOK_PERIOD_LEAST, newcomers->look_cost_ns * THREAD_LOOK_REST_PER_COST)
            : most(LOOK_PERIOD_LEAST, newcomers->look_cost_ns * LOOK_REST_PER_COST);
    if ((newcomers->looked_ns && now_ns < newcomers->looked_ns + rest_ns) ||
        !(newcomers->misses_threads || tree_may_grow(tree)))
        return;
    uint64_t before_ns = sys_clock_ns(CLOCK_THREAD_CPUTIME_ID);
    tree_look(tree);
    newcomers->look_cost_ns = sys_clock_ns(CLOCK_THREAD_CPUTIME_ID) - before_ns;
    newcomers->looked_ns = tree->time_ns;
    newcomers->misses_threads = false;
}
