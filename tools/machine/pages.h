/* On which NUMA nodes a process's own memory lies: its heap and stacks, not its files. */
#ifndef AFFSHIM_MACHINE_PAGES_H
#define AFFSHIM_MACHINE_PAGES_H

#include <stdbool.h>
#include <stdint.h>

/* Fills in the bytes on each node, estimated where libnuma is installed. False where they cannot be
 * told without holding up the process. */
bool pages_locate(int tid, uint64_t *node_bytes, int node_count);

#endif
