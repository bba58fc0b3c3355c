#include "shim/common/counts/levers.h"

#include <errno.h>
#include <fcntl.h>

#include "shim/common/base/process.h"
#include "shim/common/base/sys.h"
#include "shim/common/job/job.h"
#include "shim/common/trace/record.h"

#define LEVERS_MAX 4096
#define HOLD_POLL_NS 20000
#define HOLD_POLLS_MAX 1000

struct table {
    _Atomic int used;
    struct lever levers[LEVERS_MAX];
};

static struct table *table;

bool levers_open(void)
{
    if (!table && policy_has(job.options.policy, SIZES_POOLS | STEERS_SPIN))
        table = job_area("levers", sizeof *table);
    return table != NULL;
}

int levers_used(void)
{
    return table->used;
}

struct lever *levers_at(int index)
{
    return table->levers[index].pid > 0 ? &table->levers[index] : NULL;
}

struct lever *lever_add(int pid, const struct lever_facts *facts)
{
    for (int index = 0; index < LEVERS_MAX; index++) {
        struct lever *lever = &table->levers[index];
        int none = 0;
        if (lever->pid || !atomic_compare_exchange_strong(&lever->pid, &none, -1))
            continue;
        lever->facts = *facts;
        lever->lowered = lever->holds = 0;
        lever->used = lever->counting = lever->writing = false;
        lever->samples_left = LEVER_SAMPLES;
        lever->looks_left = LEVER_FIRST_LOOKS;
        lever->callers = lever->last_size = lever->began_ns = lever->lapses_ns = 0;
        lever->size_limit = LEVER_SHORT_CALL;
        lever->pid = pid;
        for (int used = table->used; used <= index;)
            atomic_compare_exchange_strong(&table->used, &used, index + 1);
        return lever;
    }
    return NULL;
}

void lever_remove(struct lever *lever)
{
    lever->pid = 0;
}

void lever_hold(struct lever *lever)
{
    lever->holds++;
    /* The monitor may have been stopped or killed in the middle of its write. */
    for (int polls = 0; lever->writing && polls < HOLD_POLLS_MAX; polls++)
        process_sleep(HOLD_POLL_NS);
    lever->writing = false;
}

void lever_unhold(struct lever *lever)
{
    lever->holds--;
}

/* An open /proc/PID/mem stays with one program, even if the process execs or its pid is reused. So
 * the cookie that was read through it vouches for the write. */
static enum lever_result memory_move(struct lever *lever, int memory, int lowered)
{
    const struct lever_facts *facts = &lever->facts;
    uint64_t cookie = 0;
    int value = 0, before = lever->lowered, wanted = lowered ? lowered : facts->normal;
    if (sys_call(SYS_pread64, memory, &cookie, sizeof cookie, facts->cookie_address) < 0 ||
        cookie != facts->cookie ||
        sys_call(SYS_pread64, memory, &value, sizeof value, facts->address) != sizeof value)
        return LEVER_GONE;
    if (value != (before ? before : facts->normal)) {
        lever->lowered = 0;
        return LEVER_CHOSEN;
    }
    /* A child that is forked meanwhile must know to restore it. */
    if (lowered)
        lever->lowered = lowered;
    lever->samples_left = lowered ? LEVER_CALLS_MOST : LEVER_SAMPLES;
    bool moved =
        sys_call(SYS_pwrite64, memory, &wanted, sizeof wanted, facts->address) == sizeof wanted;
    lever->lowered = moved ? lowered : before;
    return moved ? LEVER_MOVED : LEVER_DENIED;
}

static enum lever_result lever_write(struct lever *lever, int pid, int lowered)
{
    if (!lever->facts.address) {
        lever->lowered = lowered;
        lever->samples_left = lowered ? LEVER_CALLS_MOST : LEVER_SAMPLES;
        return LEVER_MOVED;
    }
    char path[32];
    struct text text = text_over(path, sizeof path);
    text_format(&text, "/proc/%d/mem", pid);
    int memory = sys_open(path, O_RDWR, 0);
    if (memory < 0)
        return (memory == -EACCES || memory == -EPERM) && process_is_alive(pid, 0) ? LEVER_DENIED
                                                                                   : LEVER_BUSY;
    enum lever_result result = memory_move(lever, memory, lowered);
    sys_close(memory);
    return result;
}

enum lever_result lever_move(struct lever *lever, int lowered, unsigned reads)
{
    lever->writing = true;
    int pid = lever->pid;
    enum lever_result result = pid <= 0 || lever->holds || (lowered && lever->reads != reads)
                                   ? LEVER_BUSY
                                   : lever_write(lever, pid, lowered);
    lever->writing = false;
    return result;
}

void lever_record(const struct lever *lever, int from, int to, const char *reason,
                  const char *evidence)
{
    const struct lever_facts *facts = &lever->facts;
    struct record_steering body = {
        .flags = (job.options.dry_run ? FLAG_DRY_RUN : 0) | (to ? 0 : FLAG_RELEASE),
        .lever = facts->kind,
        .library = facts->library,
        .from = from ? from : facts->normal,
        .to = to ? to : facts->normal,
    };
    RECORD_BUILDER(record, 512);
    record_begin(&record, RECORD_STEERING, record_now(), lever->pid, lever->pid, &body,
                 sizeof body);
    record_add_text(&record, TAG_REASON, reason);
    if (evidence)
        record_add_text(&record, TAG_VALUE, evidence);
    record_commit(&record);
}

void levers_restore_all(const char *reason)
{
    for (int index = 0; levers_open() && index < levers_used(); index++) {
        struct lever *lever = levers_at(index);
        int from = lever ? lever->lowered : 0;
        if (from && process_is_alive(lever->pid, 0) && lever_move(lever, 0, 0) == LEVER_MOVED)
            lever_record(lever, from, 0, reason, NULL);
    }
}
