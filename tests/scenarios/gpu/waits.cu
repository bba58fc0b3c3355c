// waits [blocking]: keeps the GPU busy, and waits for it after each kernel.
#include <cstdio>
#include <ctime>

__global__ void hold(long long cycles)
{
    for (long long start = clock64(); clock64() - start < cycles;) {}
}

static double seconds(clockid_t clock)
{
    timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec + now.tv_nsec / 1e9;
}

int main(int argc, char **)
{
    if (cudaSetDevice(0) || (argc > 1 && cudaSetDeviceFlags(cudaDeviceScheduleBlockingSync)))
        return 1;
    const int steps = 150;
    double start = seconds(CLOCK_MONOTONIC), cpu = seconds(CLOCK_PROCESS_CPUTIME_ID);
    for (int step = 0; step < steps; step++) {
        hold<<<1, 1>>>(40000000);
        if (cudaDeviceSynchronize()) // <- here
            return 1;
    }
    double elapsed = seconds(CLOCK_MONOTONIC) - start;
    printf("elapsed=%.5f cpus=%.2f\n", elapsed / steps,
           (seconds(CLOCK_PROCESS_CPUTIME_ID) - cpu) / elapsed);
}
