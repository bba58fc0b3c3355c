/* build: -fopenmp */
/* Counts regions in the threadprivate data of each thread of the team. */
#include <stdbool.h>

int omp_get_thread_num(void);
bool region_finds_its_data(void);

bool region_finds_its_data(void)
{
    static _Thread_local int regions;
    int expected = ++regions;
    bool is_kept = true;
#pragma omp parallel reduction(&& : is_kept)
    is_kept = (regions += omp_get_thread_num() != 0) == expected;
    return is_kept;
}
