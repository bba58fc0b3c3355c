// The work of plugin.c, on oneTBB.
#include <atomic>
#include <oneapi/tbb/parallel_for.h>

extern "C" long plugin_work(long count)
{
    std::atomic<long> total{0};
    tbb::parallel_for(tbb::blocked_range<long>(0, count), [&](const auto &range) {
        long sum = 0;
        for (long number = range.begin(); number < range.end(); number++)
            sum += number % 7;
        total += sum;
    });
    return total;
}
