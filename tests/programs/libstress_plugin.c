/* Sets a mask and waits for a thread that sets one too, all while the loader's lock is held. */
#include <pthread.h>
#include <sched.h>

int plugin_masks, plugin_threads;

static void *mask_renew(void *unused)
{
    cpu_set_t mask[2];

    if (sched_getaffinity(0, sizeof mask, mask) == 0 &&
        sched_setaffinity(0, sizeof mask, mask) == 0)
        plugin_masks++;
    return unused;
}

__attribute__((constructor)) static void plugin_start(void)
{
    pthread_t thread;

    mask_renew(NULL);
    if (pthread_create(&thread, NULL, mask_renew, NULL) == 0 && pthread_join(thread, NULL) == 0)
        plugin_threads++;
}
