/* The monitor's pace, over simulated hours and weeks. */
#include "tests/unit/tap.h"
#include "tools/monitor/pace.h"

#define HOUR_S 3600.0
#define WEEK_S (7 * 24 * HOUR_S)

struct outcome {
    double bytes, cpu_share, last_window_s;
};

/* Every thread is busy, and costs 32 bytes and 15 µs a window. */
static struct outcome simulate(struct options options, size_t threads, double duration_s)
{
    struct pace pace = pace_begin();
    struct pace_costs costs = {
        .cpu_ns = 100000 + threads * 15000, .bytes = 128 + threads * 32, .threads = threads};
    double cpu_s = 0;
    uint64_t window_ns = pace_first_window(&options);
    while ((double)(costs.time_ns += window_ns) / 1e9 < duration_s) {
        costs.trace_size += costs.bytes;
        cpu_s += (double)costs.cpu_ns / 1e9;
        window_ns = pace_next_window(&pace, &options, &costs);
    }
    return (struct outcome){(double)costs.trace_size, cpu_s / duration_s, (double)window_ns / 1e9};
}

int main(void)
{
    struct options options = {.max_size = 1 << 30};
    tap_near(simulate(options, 2, 1).last_window_s, 0.05, 0.001, "a young job has short windows");
    tap_near(simulate(options, 2, 600).last_window_s, 0.5, 0.001, "they stretch as it ages");
    tap_ok(simulate(options, 100, HOUR_S).bytes < 10e6, "100 threads take under 10 MB an hour");
    tap_ok(simulate(options, 100, 20).cpu_share < 0.005, "and under 0.5%% of a CPU from the start");
    tap_ok(simulate(options, 2000, 20).cpu_share < 0.02, "2,000 threads take under 2%%");

    struct outcome week = simulate(options, 2000, WEEK_S);
    tap_ok(week.bytes < 1 << 30, "a week of 2,000 threads fits the default size");
    tap_ok(week.last_window_s < WEEK_S / 400, "and still has a window for each slice of a report");

    options.interval_ns = 20000000;
    tap_near(simulate(options, 100, 60).last_window_s, 0.02, 1e-9, "a given period is kept");
    options.max_size = 20 << 20;
    week = simulate(options, 8, WEEK_S);
    tap_ok(week.bytes < 20 << 20 && week.last_window_s < 3600, "until the size limit stretches it");
    return tap_done();
}
