/* What the other hooks tell the code that sizes thread pools. All leave errno alone, and return at
 * once where no setting or policy concerns counts or roles. */
#ifndef AFFSHIM_COUNTS_COUNTS_H
#define AFFSHIM_COUNTS_COUNTS_H

#include "affshim/trace.h"
#include "shim/base/cpuset.h"

/* Once in an image, when it has joined the job and knows its allowed CPUs. */
void counts_image_start(void);
/* Around fork(), in the parent. */
void counts_before_fork(void);
void counts_after_fork(int child);
/* In the child, last, when the real fork() has returned: it may wait, and call a runtime. */
void counts_forked_child(void);
/* Before pthread_create, exec, posix_spawn, system and popen, a change of a variable, and exit. It
 * records the runtimes that were loaded since the last call. Not for a vfork child. */
void counts_checkpoint(void);

/* For a hook that reads the caller's own mask. `mask` is what the caller would be told, and
 * `actual` the number of CPUs in the real one. Records the query, and returns true if it narrowed
 * `mask` to size the caller's pool: a caller that sets that mask again means the one before. */
bool counts_answer_mask(enum route route, const void *caller, int actual, struct cpuset *mask);

#endif
