/* A seccomp filter, such as systemd's, may kill the caller of a system call that it forbids. */
#ifndef AFFSHIM_MACHINE_SECCOMP_H
#define AFFSHIM_MACHINE_SECCOMP_H

#include <stdbool.h>
#include <sys/syscall.h>

enum call_safety {
    CALL_UNTRIED,
    CALL_SAFE,
    CALL_FATAL,
};

/* Whether the call at worst fails. `safety`, which begins zeroed, keeps the answer. */
bool system_call_is_safe(enum call_safety *safety, long number);

#endif
