/* numa_maps is exact, but walks every page while the process cannot map memory. Asking libnuma for
 * a sample of the pages costs the same however large the process is. */
#include "tools/machine/pages.h"

#include <string.h>
#include <unistd.h>

#include "tools/machine/libnuma.h"
#include "tools/machine/mappings.h"
#include "tools/machine/proc.h"
#include "tools/machine/seccomp.h"
#include "tools/util/map.h"
#include "tools/util/memory.h"

#define SAMPLE_PAGES 2048
#define FOUND_LEAST 32
#define WALK_MAX_BYTES (UINT64_C(1) << 30)

struct stretch {
    uint64_t start, size;
};

/* One page at a scattered place in each of equal parts, so that no interleaving aliases it. */
static size_t pages_choose(int tid, void **pages)
{
    struct arena arena = {0};
    LIST(struct stretch) stretches = {0};
    uint64_t total = 0;
    struct mappings mappings;
    mappings_open(&mappings, tid);
    for (struct mapping mapping; mappings_next(&mappings, &mapping);)
        if (mapping.private_writable && !mapping.inode) {
            *list_add(&arena, &stretches) =
                (struct stretch){mapping.start, mapping.end - mapping.start};
            total += mapping.end - mapping.start;
        }
    mappings_close(&mappings);

    uint64_t part = total / SAMPLE_PAGES;
    uint64_t page_size = (uint64_t)sysconf(_SC_PAGESIZE);
    uint64_t passed = 0;
    const struct stretch *stretch = stretches.items;
    size_t count = 0;
    for (; part && count < SAMPLE_PAGES; count++) {
        uint64_t place = count * part + hash_bytes(0, &count, sizeof count) % part;
        while (place >= passed + stretch->size)
            passed += stretch++->size;
        // NOLINTNEXTLINE(performance-no-int-to-ptr): an address in another process
        pages[count] = (void *)((stretch->start + place - passed) / page_size * page_size);
    }
    arena_free(&arena);
    return count;
}

static bool pages_sample(int tid, uint64_t resident, uint64_t *node_bytes, int node_count)
{
    static void *pages[SAMPLE_PAGES];
    static int nodes[SAMPLE_PAGES];
    static enum call_safety safety;
    const struct libnuma *libnuma = libnuma_load();
    if (!libnuma || !system_call_is_safe(&safety, SYS_move_pages))
        return false;
    size_t count = pages_choose(tid, pages);
    if (!count || libnuma->move_pages(tid, count, pages, NULL, nodes, 0) < 0)
        return false;
    uint64_t found = 0;
    for (size_t at = 0; at < count; at++)
        found += nodes[at] >= 0 && nodes[at] < node_count;
    if (found < FOUND_LEAST)
        return false;
    for (size_t at = 0; at < count; at++)
        if (nodes[at] >= 0 && nodes[at] < node_count)
            node_bytes[nodes[at]] += resident / found;
    return true;
}

/* A line is "ADDRESS POLICY [file=PATH] anon=PAGES ... N0=PAGES N1=PAGES". */
static bool pages_walk(int tid, uint64_t *node_bytes, int node_count)
{
    uint64_t page_size = (uint64_t)sysconf(_SC_PAGESIZE);
    char buffer[PATH_MAX];
    bool found = false;
    struct lines lines = lines_open(proc_path(tid, 0, "numa_maps").text, buffer, sizeof buffer);
    for (struct span line; lines_next(&lines, &line);)
        while (line.length) {
            struct span word = span_take(&line, ' ');
            uint64_t node;
            if (span_skip(&word, "file="))
                break;
            if (!span_skip(&word, "N") || !span_take_number(&word, &node) ||
                !span_skip(&word, "=") || node >= (uint64_t)node_count)
                continue;
            node_bytes[node] += span_next_number(&word) * page_size;
            found = true;
        }
    lines_close(&lines);
    return found;
}

bool pages_locate(int tid, uint64_t *node_bytes, int node_count)
{
    char buffer[128];
    struct span sizes = proc_read(tid, 0, "statm", buffer, sizeof buffer);
    span_next_number(&sizes);
    uint64_t page_size = (uint64_t)sysconf(_SC_PAGESIZE);
    uint64_t resident = span_next_number(&sizes) * page_size;
    uint64_t shared = span_next_number(&sizes) * page_size;
    memset(node_bytes, 0, (size_t)node_count * sizeof *node_bytes);
    return resident > shared &&
           (pages_sample(tid, resident - shared, node_bytes, node_count) ||
            (resident <= WALK_MAX_BYTES && pages_walk(tid, node_bytes, node_count)));
}
