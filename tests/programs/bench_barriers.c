/* build: -fopenmp */
/* Many OpenMP loops of a few microseconds each, which any delay to one thread slows. */
#include <stdio.h>

#include "self.h"

#define SIZE 4096
#define STEPS 150000

int main(void)
{
    static _Alignas(64) double values[SIZE];
    double start = now();
    for (int step = 0; step < STEPS; step++) {
#pragma omp parallel for
        for (int at = 0; at < SIZE; at++)
            values[at] = values[at] * 0.5 + at;
    }
    printf("elapsed=%.3f checksum=%.0f\n", now() - start, values[SIZE - 1]);
    return 0;
}
