/* Where the job's time went: stacks, the places that they are charged to, and the ledger.
 *
 * place     a line of the user's own code; failing that a function, and then a library
 * capacity  the CPU time that the job could have used: its allowed CPUs, capped by its quota
 *
 * Equal frames, stacks and places share an address. */
#ifndef AFFSHIM_MODEL_STACKS_H
#define AFFSHIM_MODEL_STACKS_H

#include "affshim/stacks.h"
#include "tools/model/model.h"

#define JAVA_LIBRARY "Java"
#define GO_RUNTIME "Go's runtime" /* a place */
/* Patterns, as for stack_find(). */
#define TIMED_WAITS "lib*:*pthread_cond_timedwait* lib*:*pthread_cond_clockwait*"
#define FOUND_NOTHING "*:[found?nothing]"
#define EVENT_WAITS "libc*:*poll libc*:*select libc*:epoll_*wait*"

struct frame {
    enum frame_kind kind;
    const char *function;
    const char *file; /* of the source, as recorded */
    int line;         /* 0 where unknown */
    const struct library *library;
    bool is_users;
    bool guessed;
};

struct place {
    const char *at;   /* "train.py:15"; else the function's name, or the library's */
    const char *file; /* NULL without a line */
    int line;
    const char *function;
    const struct library *library; /* NULL for Python */
};

/* What CPU time in a stack is spent on. All but the first are overhead. */
enum purpose {
    PURPOSE_WORK,
    PURPOSE_IMPORT, /* these four are start-up */
    PURPOSE_COMPILE,
    PURPOSE_DEVICE,  /* starting a GPU's driver and context */
    PURPOSE_SPAWN,   /* making or ending a process or a thread */
    PURPOSE_HANDOFF, /* pickling, queues, and entering parallel regions */
    PURPOSE_LOCKING,
    PURPOSE_COUNT
};

struct stack {
    const struct stack *caller;
    const struct frame *frame;  /* the innermost */
    const struct frame *users;  /* the innermost of the user's own, or NULL */
    const struct frame *inside; /* what that one called, at its most telling; or NULL */
    enum purpose purpose;
    int depth;
    bool has_python;
    bool is_in_initializer; /* of a pool's worker */
};

/* One thread's time in one stack and state. It covers one slice, or several in a long sleep. */
struct stack_time {
    const struct thread *thread;
    const struct stack *stack; /* NULL where none was read */
    /* A stack without a line of the user's takes that of the thread that it works for, or the line
     * that started its thread or process. NULL where nothing is known. */
    const struct place *place;
    int first_slice, slice_count;
    enum thread_state_kind state;
    uint32_t lock; /* equal for the waiters on one futex; 0 where unknown */
    float cpu_s;   /* includes spin_s */
    float spin_s;
    float queued_s; /* waiting for a CPU */
    float blocked_s;
    float idle_s; /* the job's idle and spinning CPU time that is charged here */
};

/* So many goroutines were in this stack, without a thread. */
struct goroutine_time {
    const struct stack *stack;
    const struct recorded_frame *recorded; /* the loader's */
    float from, to, count;
};

/* Sums of stack times. */
struct place_cost {
    const struct place *place;
    const char *inside;        /* "deflate in libz.so.1": that of the costliest part; or NULL */
    const struct stack *stack; /* the costliest */
    enum thread_state_kind waits_on; /* for most of blocked_s */
    bool is_startup;
    double cpu_s, spin_s, idle_s, blocked_s;
};

struct place_costs {
    struct place_cost *items;
    size_t count;
    double unplaced_cpu_s; /* for which no sample tells a place */
};

enum place_grouping {
    BY_LINE,
    BY_FUNCTION,
    BY_LIBRARY
};

/* Which stack times to sum. A zeroed one takes them all, by line. */
struct place_query {
    enum place_grouping by;
    const struct thread *const *threads;
    size_t thread_count;
    double from, to;
    bool (*accepts)(const struct stack_time *time, const void *context);
    const void *context;
};

/* Steady places first, then those of start-up; each by cpu_s plus idle_s, the costliest first. */
struct place_costs places_sum(struct arena *arena, const struct model *model,
                              const struct place_query *query);

/* Without the unplaced time. */
double place_costs_cpu_s(struct place_costs costs);

/* "train.py:12", "solver.c:48": the line of a call, or NULL. A native one is read from the
 * program's file, if that is still the build that ran. */
const char *origin_line(struct arena *arena, const struct origin *origin, uint32_t position);

static inline const char *thread_origin_line(struct arena *arena, const struct thread *thread)
{
    return origin_line(arena, thread->origin, thread->origin_position);
}

void ledger_add(struct ledger *sum, const struct ledger *part);

/* The innermost frame that matches one of the patterns, or NULL; never a guessed one. Patterns are
 * separated by spaces, and each is FILE:FUNCTION with globs, where FILE is the source's path or
 * the library's name, or R/PACKAGE. The stack may be NULL. */
const struct frame *stack_find(const struct stack *stack, const char *patterns);
/* False for a program that merely has its runtime linked in, as every Go program does. */
bool library_is_runtime(const struct library *library);
bool frame_matches(const struct frame *frame, const char *patterns);
/* "at" for a line and "in" for a function. Code that the JVM has compiled runs "near" its line,
 * which is that of its next call or safepoint. */
const char *place_preposition(const struct place *place, bool ran);
/* "load (train.py:15)", "deflate in libz.so.1". */
const char *frame_describe(struct arena *arena, const struct frame *frame);
/* "running", "the GIL", "a lock", "a timer". */
const char *thread_state_name(enum thread_state_kind state);

static inline enum purpose stack_purpose(const struct stack *stack)
{
    return stack ? stack->purpose : PURPOSE_WORK;
}

static inline bool stack_is_startup(const struct stack *stack)
{
    return stack_purpose(stack) >= PURPOSE_IMPORT && stack_purpose(stack) <= PURPOSE_SPAWN;
}

#endif
