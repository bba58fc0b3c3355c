/* An OpenMP library for a test to link with the runtime of its choice. */
#include <pthread.h>
#include <stdlib.h>

void omp_set_num_threads(int count);
int omp_get_max_threads(void);

int plugin_set(int count)
{
    omp_set_num_threads(count);
    return omp_get_max_threads();
}

/* With optimisation this is a jump, which hides the caller. */
void plugin_set_last(int count)
{
    omp_set_num_threads(count);
}

int plugin_team(void)
{
    int size = 0;
#pragma omp parallel reduction(+ : size)
    size++;
    return size;
}

long plugin_work(long count)
{
    long sum = 0;
#pragma omp parallel for reduction(+ : sum)
    for (long number = 0; number < count; number++)
        sum += number % 7;
    return sum;
}

static void *set_three(void *unused)
{
    plugin_set(3);
    return unused;
}

/* dlopen() holds the loader's lock while this waits. */
__attribute__((constructor)) static void wait_for_a_thread(void)
{
    pthread_t thread;
    if (getenv("PLUGIN_WAITS") && pthread_create(&thread, NULL, set_three, NULL) == 0)
        pthread_join(thread, NULL);
}
