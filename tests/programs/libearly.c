/* A library whose constructor sets a mask and waits for a thread that sets one too. Loaded with the
 * program, it runs before the shim's constructor; under dlopen(), it holds the loader's lock. */
#include <assert.h>
#include <pthread.h>
#include <sched.h>

static void *set_mask(void *unused)
{
    cpu_set_t mask;
    assert(sched_getaffinity(0, sizeof mask, &mask) == 0);
    assert(sched_setaffinity(0, sizeof mask, &mask) == 0);
    return unused;
}

__attribute__((constructor)) static void construct(void)
{
    pthread_t thread;
    set_mask(NULL);
    assert(pthread_create(&thread, NULL, set_mask, NULL) == 0 && pthread_join(thread, NULL) == 0);
}
