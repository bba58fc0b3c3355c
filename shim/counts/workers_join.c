/* Telling the family table how this process came to be. */
#include "shim/common/base/cmdline.h"
#include "shim/common/base/sys.h"
#include "shim/common/job/registry.h"
#include "shim/common/rules/siblings.h"
#include "shim/core/hook.h"
#include "shim/counts/library.h"
#include "shim/counts/workers.h"

#define SIBLING_KEY_OF_FORKS 2

static struct lineage newborn(void)
{
    const struct control_process *process = registry_find(job.control, hook_pid());
    return (struct lineage){
        .pid = hook_pid(),
        .parent_pid = process ? process->parent_pid : 0,
        .born_ns = sys_clock_ns(CLOCK_MONOTONIC),
    };
}

static uint32_t sibling_key_of_image(void)
{
    char command[2048];
    long length = sys_read_file("/proc/self/cmdline", command, sizeof command);
    uint32_t sibling_key =
        length > 0 ? cmdline_sibling_key((struct span){command, length}, '\0') : 0;
    /* Children that were given CPUs of their own have nothing to share. */
    return sibling_key ? sibling_key + 2 * job.allowed : 0;
}

static int launcher_cpus(void)
{
    int launcher = (int)sys_call(SYS_getppid);
    const struct control_process *process = registry_find(job.control, launcher);
    struct cpuset cpus;
    if (process)
        job_mask(process->allowed, &cpus);
    else if (cpuset_get_affinity(launcher, &cpus) < 0)
        return 0;
    return cpuset_count(&cpus);
}

void workers_join_image(void)
{
    struct lineage self = newborn();
    const struct lineage *parent = lineage_parent(&self);
    const char *program = library_path(job.program);
    self.is_shell = program && program_runs_commands(program);
    if (job.rank.local_rank >= 0)
        self.rank = (uint32_t)(job.rank.local_rank + 1) << 16 ^ (uint16_t)job.rank.local_ranks;
    if (parent && parent->rank == self.rank) {
        self.launcher_cpus = parent->launcher_cpus;
        self.sibling_key = parent->is_shell ? 0 : sibling_key_of_image();
    } else if (self.rank) {
        self.launcher_cpus = launcher_cpus();
    }
    lineage_join(&self);
}

void workers_join_fork(void)
{
    struct lineage self = newborn();
    const struct lineage *parent = lineage_parent(&self);
    if (parent) {
        self.rank = parent->rank;
        self.launcher_cpus = parent->launcher_cpus;
        self.is_shell = parent->is_shell;
        self.sibling_key = parent->is_shell ? 0 : SIBLING_KEY_OF_FORKS;
    }
    lineage_join(&self);
}

static void note_spawn(int change)
{
    struct lineage *self = lineage_find(hook_pid());
    if (!self || self->is_shell)
        return;
    self->spawn_tid = hook_tid();
    self->spawn_ns = sys_clock_ns(CLOCK_MONOTONIC);
    self->spawn_cpu_ns = sys_clock_ns(CLOCK_THREAD_CPUTIME_ID);
    __atomic_fetch_add(&self->forks_under_way, change, __ATOMIC_RELEASE);
}

void workers_spawn_begins(void)
{
    note_spawn(1);
}

void workers_spawn_ends(void)
{
    note_spawn(-1);
}
