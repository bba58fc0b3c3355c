/* A library whose constructor sets a mask and waits for a thread that sets one too. Loaded with the
 * program, it runs before the shim's constructor; under dlopen(), it holds the loader's lock. */
#include <assert.h>
#include <pthread.h>
#include <sched.h>

int plugin_masks, plugin_threads;

static void *mask_renew(void *unused)
{
    cpu_set_t mask[2];

    assert(sched_getaffinity(0, sizeof mask, mask) == 0);
    assert(sched_setaffinity(0, sizeof mask, mask) == 0);
    plugin_masks++;
    return unused;
}

__attribute__((constructor)) static void plugin_start(void)
{
    pthread_t thread;

    mask_renew(NULL);
    assert(pthread_create(&thread, NULL, mask_renew, NULL) == 0 && pthread_join(thread, NULL) == 0);
    plugin_threads++;
}
