/* The calling process and others, through raw system calls. */
#ifndef AFFSHIM_COMMON_BASE_PROCESS_H
#define AFFSHIM_COMMON_BASE_PROCESS_H

#include "shim/common/base/text.h"

/* False for a zombie too, and for a process that began after `known_ns` of CLOCK_BOOTTIME, unless
 * that is 0. */
bool process_is_alive(int pid, uint64_t known_ns);
/* Whether its main thread runs, or waits for a CPU or a disk. */
bool process_is_running(int pid);
/* The CPU that a thread runs on or waits for; -1 where it sleeps, or is nicer than that. */
int thread_busy_cpu(int pid, int tid, int nicest);
/* 0 where unknown. */
int process_parent(int pid);
/* Its arguments, each ended by NUL, as far as they fit the buffer; empty where unknown. */
struct span process_arguments(int pid, char *buffer, size_t size);
/* The caller's PID namespace; 0 where unknown. */
uint64_t process_namespace(void);
/* Whether /proc shows the caller's own PID namespace. */
bool process_sees_itself(void);

struct seccomp_status {
    int filters; /* -1 where unknown. Kernels before 5.9 tell only 0 or 1 */
    int parent;
};

/* Process 0 is the caller. It only opens, reads and closes a file. */
struct seccomp_status process_seccomp(int pid);

void process_sleep(uint64_t nanoseconds);

#define SIGNAL_BIT(number) (UINT64_C(1) << ((number)-1))
#define ALL_SIGNALS UINT64_MAX
/* Returns the mask for signals_restore(), which must follow. */
uint64_t signals_block(uint64_t signals);
void signals_restore(uint64_t mask);

#endif
