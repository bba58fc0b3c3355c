/* A second library, which reads and sets masks beside the program. */
#include <sched.h>

int peer_get(cpu_set_t *mask);
int peer_set(const cpu_set_t *mask);

/* The comparisons keep these from being tail calls, which would hide the caller. */
int peer_get(cpu_set_t *mask)
{
    return sched_getaffinity(0, sizeof *mask, mask) != 0;
}

int peer_set(const cpu_set_t *mask)
{
    return sched_setaffinity(0, sizeof *mask, mask) != 0;
}
