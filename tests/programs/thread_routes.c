/* thread_routes ROUTE: makes or ends a thread by that route, and checks what the calls gave. */
#include <assert.h>
#include <errno.h>
#include <limits.h>
#include <pthread.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "self.h"

#define RESULT 42
#define is(name) (strcmp(route, name) == 0)

int thrd_create(pthread_t *, int (*)(void *), void *) __attribute__((weak));
int thrd_join(pthread_t, int *) __attribute__((weak));
void thrd_exit(int) __attribute__((weak));

static const char *route;
static pthread_t main_thread;
static pthread_barrier_t named;
static int cleaned;

static void clean(void *unused)
{
    (void)unused;
    cleaned++;
}

static void spend_cpu(void)
{
    while (is("user_time") && thread_cpu_ms() < 40)
        for (volatile int turn = 0; turn < 1000000; turn++)
            ;
    static char bytes[1 << 20];
    while (is("system_time") && thread_cpu_ms() < 40)
        assert(read(STDIN_FILENO, bytes, sizeof bytes) > 0);
}

static void linger(void *unused)
{
    (void)unused;
    for (int nap = 0; nap < 200; nap++)
        usleep(10000);
}

static void *run(void *result)
{
    cpu_set_t mask;
    pthread_key_t key;
    if (is("slow_destructor"))
        assert(!pthread_key_create(&key, linger) && !pthread_setspecific(key, result));
    if (is("smallest_stack"))
        assert(!sched_getaffinity(0, sizeof mask, &mask) &&
               !sched_setaffinity(0, sizeof mask, &mask) && !setenv("OMP_NUM_THREADS", "1", 1) &&
               system("exit 0") == 0);
    if (is("names")) {
        prctl(PR_SET_NAME, "its own, and much too long");
        pthread_barrier_wait(&named);
        pthread_barrier_wait(&named);
    }
    if (is("main_exit"))
        pthread_join(main_thread, NULL);
    spend_cpu();
    pthread_cleanup_push(clean, NULL);
    if (is("pthread_exit"))
        pthread_exit(result);
    while (is("cancel"))
        pause();
    pthread_cleanup_pop(1);
    return result;
}

static int run_c11(void *unused)
{
    (void)unused;
    if (is("thrd_exit"))
        thrd_exit(-RESULT);
    return -RESULT;
}

int main(int count, char **arguments)
{
    assert(count == 2);
    route = arguments[1];
    main_thread = pthread_self();
    pthread_t thread;
    if (is("thrd_create") || is("thrd_exit")) {
        int code = 0;
        assert(thrd_create(&thread, run_c11, NULL) == 0 && thrd_join(thread, &code) == 0);
        return code != -RESULT;
    }
    pthread_attr_t attribute;
    pthread_attr_init(&attribute);
    if (is("smallest_stack") || is("failure"))
        pthread_attr_setstacksize(&attribute,
                                  is("failure") ? 1UL << 60 : (size_t)PTHREAD_STACK_MIN);
    pthread_barrier_init(&named, NULL, 2);
    int error = pthread_create(&thread, &attribute, run, (void *)RESULT);
    if (is("failure"))
        return error != EAGAIN;
    if (is("main_exit"))
        pthread_exit(NULL);
    if (is("cancel"))
        pthread_cancel(thread);
    if (is("names")) {
        pthread_barrier_wait(&named);
        assert(pthread_setname_np(thread, "refused, being much too long") == ERANGE);
        assert(pthread_setname_np(thread, "given") == 0);
        pthread_barrier_wait(&named);
    }
    void *result = NULL;
    assert(pthread_join(thread, &result) == 0 && cleaned == 1);
    return result != (is("cancel") ? PTHREAD_CANCELED : (void *)RESULT);
}
