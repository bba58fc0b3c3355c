/* The levers that a job's processes offer to the monitor. It takes no lock.
 *
 * lever  one library's thread count or spin time, which is safe to change while the library works.
 *        The monitor writes some in the process's memory; the others, which have no address, the
 *        process applies itself when it next enters that library
 * hold   while a process holds a lever, the monitor does not write it
 * yield  a process lowers its own count to 1, since a call would meet a crowd; see
 *        shim/counts/levers/crowd.h. That lapses unless the monitor takes it over */
#ifndef AFFSHIM_COMMON_COUNTS_LEVERS_H
#define AFFSHIM_COMMON_COUNTS_LEVERS_H

#include <stdatomic.h>
#include <stdbool.h>

#include "affshim/steering.h"

/* What one core does in about 50 ms. */
#define LEVER_SHORT_CALL UINT64_C(1000000000)
#define LEVER_SAMPLES 16
#define LEVER_FIRST_LOOKS 16
/* In a tick, of a BLAS that is lowered or counted. Calls that come faster are too short for
 * threads. */
#define LEVER_CALLS_MOST 32768

struct lever_facts {
    enum lever_kind kind;
    uint32_t library;   /* name */
    int normal;         /* the library's own value */
    bool minds_crowds;  /* its threads spin without yielding, so a crowd holds a call up */
    bool is_all_or_one; /* no count between is safe; a later library can make it so */
    uint64_t address;   /* of an int, or 0 */
    uint64_t data_start, data_end; /* where the locks lie on which its callers queue */
    /* A number in the process's memory, which shows that it is still the same program. */
    uint64_t cookie_address;
    uint64_t cookie;
};

struct lever {
    _Alignas(64) _Atomic int pid; /* 0 where the entry is free, and below 0 while it is filled in */
    struct lever_facts facts;
    _Atomic int lowered;    /* the value in force, or 0 for the normal one */
    _Atomic unsigned reads; /* grows when the program looks at the value, or sets it */
    _Atomic int holds;
    _Atomic bool writing;
    /* The gate of the library's redirects. The monitor opens it at each tick for a few calls. */
    _Atomic int samples_left;
    _Atomic bool counting;    /* the monitor wants every call in `calls` */
    _Atomic bool used;        /* a call sets it, and the monitor clears it */
    _Atomic uint64_t callers; /* lever_caller_bit() of each thread that has called */
    /* In multiplications. A call keeps the count that it began with, so one above `size_limit` gets
     * the normal count. `last_size` is 0 after one below LEVER_SHORT_CALL. */
    _Atomic uint64_t size_limit, last_size;
    /* The last call that was large enough for threads: when it began, and on which thread. */
    _Atomic uint64_t began_ns;
    _Atomic int began_tid;
    _Atomic int looks_left;              /* for a crowd; the monitor grants them */
    _Atomic uint64_t lapses_ns;          /* of a yield; 0 once the monitor has taken it over */
    _Alignas(64) _Atomic unsigned calls; /* BLAS calls, or parallel regions and barriers */
};

enum lever_result {
    LEVER_MOVED,
    LEVER_BUSY,   /* try again later */
    LEVER_CHOSEN, /* the program has set a value of its own */
    LEVER_DENIED,
    LEVER_GONE,
};

static inline uint64_t lever_caller_bit(int tid)
{
    return UINT64_C(1) << (tid & 63);
}

static inline bool lever_has_lock_at(const struct lever_facts *facts, uint64_t address)
{
    return address >= facts->data_start && address < facts->data_end;
}

/* False where the policy steers no pool; then nothing else here may be called. */
bool levers_open(void);
/* For a walk: `levers_at` gives NULL for an empty place. */
int levers_used(void);
struct lever *levers_at(int index);

/* NULL where there is no room. */
struct lever *lever_add(int pid, const struct lever_facts *facts);
void lever_remove(struct lever *lever);
/* Waits a moment for a write in progress. */
void lever_hold(struct lever *lever);
void lever_unhold(struct lever *lever);

/* Sets it from any process; 0 restores it. A value is lowered only if `reads` is still as given. */
enum lever_result lever_move(struct lever *lever, int lowered, unsigned reads);
/* Records a move that was made. `evidence` may be NULL. */
void lever_record(const struct lever *lever, int from, int to, const char *reason,
                  const char *evidence);
/* When the monitor stops or has died. It may be called without levers_open(). */
void levers_restore_all(const char *reason);

#endif
