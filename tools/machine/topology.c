#include "tools/machine/topology.h"

#include <stdlib.h>

#include "tools/util/memory.h"

void topology_add_cpu(struct topology *topology, const struct record_cpu *cpu)
{
    if (cpu->cpu >= CPUSET_MAX || cpu->core >= CPUSET_MAX || cpu->l3 >= CPUSET_MAX ||
        cpu->node >= CPUSET_MAX)
        return;
    if (cpu->cpu >= topology->cpu_limit) {
        topology->cpus = memory_resize(topology->cpus, (size_t)topology->cpu_limit, cpu->cpu + 1U,
                                       sizeof *topology->cpus);
        topology->cpu_limit = cpu->cpu + 1;
    }
    if (cpu->node >= topology->node_count) {
        topology->node_count = cpu->node + 1;
        free(topology->distances);
        topology->distances = NULL;
    }
    topology->cpus[cpu->cpu] = *cpu;
    cpuset_add(&topology->online, cpu->cpu);
}

void topology_free(struct topology *topology)
{
    free(topology->cpus);
    free(topology->distances);
    *topology = (struct topology){0};
}

int topology_count_cores(const struct topology *topology, const struct cpuset *cpus)
{
    struct cpuset cores = {0};
    cpuset_each (cpu, cpus)
        cpuset_add(&cores, cpuset_has(&topology->online, cpu) ? topology->cpus[cpu].core : cpu);
    return cpuset_count(&cores);
}
