#include "tools/monitor/memory.h"

#include "tools/machine/pages.h"
#include "tools/monitor/emit.h"

#define NODES_MAX 256
#define PROCESSES_PER_WINDOW 2
#define PAUSE_LEAST (500 * MILLISECOND)
#define PAUSE_MOST (120 * SECOND)

static void process_memory_record(const struct watched_process *process, uint64_t time_ns,
                                  int node_count)
{
    static bool has_complained;
    uint64_t node_bytes[NODES_MAX];
    if (pages_locate(process->threads->tid, node_bytes, node_count)) {
        struct record_memory body = {FLAG_OBSERVED};
        struct record_builder *record =
            emit_begin(RECORD_MEMORY, time_ns, process->pid, process->pid, &body);
        record_add(record, TAG_ITEMS, node_bytes, (size_t)node_count * sizeof *node_bytes);
        emit_periodic(record);
    } else if (!has_complained && process_has_memory(process->threads->tid)) {
        has_complained = true;
        emit_unknown("On which NUMA nodes some of the job's memory lies is unknown: that takes "
                     "libnuma, and permission to call move_pages().");
    }
}

void memory_record(const struct tree *tree, uint64_t length_ns, int node_count)
{
    int left = node_count > 1 && node_count <= NODES_MAX ? PROCESSES_PER_WINDOW : 0;
    tree_each_process (process, tree) {
        if (!left || process->window_run_ns < length_ns / 20 || !process_is_sampled(process) ||
            tree->time_ns < process->next_memory_ns)
            continue;
        process_memory_record(process, tree->time_ns, node_count);
        uint64_t age_ns = tree->time_ns - tree_trace_time(tree, process->start_ns);
        process->next_memory_ns = tree->time_ns + least(most(age_ns / 2, PAUSE_LEAST), PAUSE_MOST);
        left--;
    }
}
