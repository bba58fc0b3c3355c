#ifndef AFFSHIM_MONITOR_MEMORY_H
#define AFFSHIM_MONITOR_MEMORY_H

#include "tools/monitor/tree.h"

/* Records where the memory of a few busy processes lies, each ever more rarely as it ages. */
void memory_record(const struct tree *tree, uint64_t length_ns, int node_count);

#endif
