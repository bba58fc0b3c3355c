/* build: -fopenmp */
/* Many OpenMP loops of a few microseconds each, which any delay to one thread slows. It
 * runs them for each line of input. */
#include <stdio.h>

#include "self.h"

#define SIZE 4096
#define STEPS 50000

static void work(void)
{
    static _Alignas(64) double values[SIZE];
    double start = now();
    for (int step = 0; step < STEPS; step++) {
#pragma omp parallel for
        for (int at = 0; at < SIZE; at++)
            values[at] = values[at] * 0.5 + at;
    }
    printf("elapsed=%.5f checksum=%.0f\n", now() - start, values[SIZE - 1]);
    fflush(stdout);
}

int main(void)
{
    while (getchar() == '\n')
        work();
    return 0;
}
