#include "tools/monitor/stacks/rate.h"

#include <math.h>

#include "tools/monitor/emit.h"

#define PERIOD_YOUNG_S 0.01
#define PERIOD_YOUNG_SPARING_S 0.04
#define PERIOD_OLD_S (1 / 15.0)
#define AGE_IN_PERIODS 500
/* Even where sampling is very slow, as under an emulator, a short job gets its samples. */
#define AGE_IN_COSTLY_PERIODS 30
#define COSTLY_PERIOD_LEAST_S 0.04
#define COSTLY_PERIOD_PER_THREAD_S 0.002

/* With the windows' share, under 1% of a CPU. A young job may have more, which shrinks to none. */
#define CPU_SHARE 0.0045
#define CPU_SHARE_YOUNG 0.008
/* More threads than this give enough samples at a lower rate, and get less of that and the credit.
 */
#define YOUNG_THREADS_MOST 20.0
/* Divided by the threads, since few of them give few samples for the same rate. Not while several
 * run: those that work in step would all lose what the monitor takes from one. */
#define CPU_SHARE_FEW_THREADS 0.025
#define YOUTH_S 15
/* For what is done only once, such as reading a library's unwind tables. */
#define CPU_CREDIT_NS 150e6
#define USUAL_WEIGHT 0.1

/* For stacks and windows together: under 10 MB an hour. Most frames are new at first. */
#define BYTES_PER_S 2300.0
#define BYTES_PER_S_LEAST 300.0
#define BYTES_PER_S_YOUNG 60e3
#define BYTE_CREDIT 48e3
#define BASE_THREADS 100.0

/* From a half to one and a half, so that the samples never keep step with a loop of the job's. */
static double jitter(struct stack_rate *rate)
{
    rate->random = rate->random * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
    return 0.5 + (double)(rate->random >> 40) / (1 << 24);
}

static double cpu_needed_s(struct stack_rate *rate, const struct pace_costs *costs, double youth,
                           double elapsed_s)
{
    double bonus = 1 / fmax((double)costs->threads / YOUNG_THREADS_MOST, 1);
    double young_share = CPU_SHARE_YOUNG * bonus;
    if (costs->running <= 1)
        young_share += CPU_SHARE_FEW_THREADS / fmax((double)costs->threads, 1);
    double ns_per_s = (CPU_SHARE + young_share * youth) * 1e9;
    double cost_ns = (double)costs->cpu_ns;
    double usual_ns = fmin(cost_ns, 2 * rate->usual_cpu_ns + 50e3);
    rate->usual_cpu_ns += (usual_ns - rate->usual_cpu_ns) * USUAL_WEIGHT;
    double needed_s =
        fmax(rate->usual_cpu_ns / ns_per_s, pace_debt_update(&rate->cpu_debt_ns, cost_ns, ns_per_s,
                                                             elapsed_s, CPU_CREDIT_NS * bonus));
    return fmin(needed_s,
                fmax((double)costs->time_ns / 1e9 / AGE_IN_COSTLY_PERIODS,
                     COSTLY_PERIOD_LEAST_S + (double)costs->threads * COSTLY_PERIOD_PER_THREAD_S));
}

static double bytes_needed_s(struct stack_rate *rate, const struct pace_costs *costs,
                             uint64_t other_bytes, double youth, double elapsed_s)
{
    double scale = fmax((double)costs->threads / BASE_THREADS, 1);
    double per_s = BYTES_PER_S * scale + BYTES_PER_S_YOUNG * youth;
    double needed_s = pace_debt_update(&rate->byte_debt, (double)(costs->bytes + other_bytes),
                                       per_s, elapsed_s, BYTE_CREDIT);
    /* However much the windows take, stacks keep a little. */
    double longest_s = fmax((double)costs->bytes / (BYTES_PER_S_LEAST * scale), 1);
    return fmin(needed_s, longest_s);
}

uint64_t rate_next_period(struct stack_rate *rate, const struct options *options,
                          const struct pace_costs *costs, uint64_t other_bytes)
{
    if (!rate->random)
        *rate = (struct stack_rate){
            .random = costs->time_ns | 1, .cpu_debt_ns = -CPU_CREDIT_NS, .byte_debt = -BYTE_CREDIT};
    double age_s = (double)costs->time_ns / 1e9;
    double elapsed_s = (double)(costs->time_ns - rate->time_ns) / 1e9;
    rate->time_ns = costs->time_ns;

    double period_s;
    if (options->stacks_per_s > 0) {
        period_s = 1.0 / options->stacks_per_s;
    } else {
        double youth = fmax(1 - age_s / YOUTH_S, 0);
        period_s = fmin(fmax(age_s / AGE_IN_PERIODS,
                             costs->is_sparing ? PERIOD_YOUNG_SPARING_S : PERIOD_YOUNG_S),
                        PERIOD_OLD_S);
        period_s = fmax(period_s, cpu_needed_s(rate, costs, youth, elapsed_s));
        period_s = fmax(period_s, bytes_needed_s(rate, costs, other_bytes, youth, elapsed_s));
    }
    period_s =
        fmax(period_s, pace_debt_update(&rate->limit_debt, (double)costs->bytes,
                                        pace_limit_bytes_per_s(options, costs) / 2, elapsed_s, 0));
    return (uint64_t)fmin(period_s * jitter(rate) * 1e9, (double)WINDOW_MAX_NS);
}
