/* The records of sampled stacks. They hold names and code addresses, never the program's data.
 *
 * Labels, modules and frames are numbered from 1 within a file, and 0 is "none". Only the monitor
 * writes them. A frame comes after its caller; a label or a symbol may come at any time. */
#ifndef AFFSHIM_STACKS_H
#define AFFSHIM_STACKS_H

#include <stdint.h>

/* TEXT: the name of a source file or a function. */
struct record_label {
    uint32_t number;
};

/* A file of machine code. PATH. VALUE: its build id in hex, if it has one. */
struct record_module {
    uint32_t number;
};

enum frame_kind {
    FRAME_PYTHON = 1,
    FRAME_NATIVE = 2,
    FRAME_JIT = 3, /* code outside any file; a Java method's has a source file */
    FRAME_R = 4,   /* its file is its package, or none for the user's own function */
};

#define R_UNNAMED "an unnamed function"
#define CACHE_LINE_BYTES 64

enum frame_flag {
    FRAME_GUESSED = 1 << 0,       /* found by scanning the stack, so it may be stale */
    FRAME_ATOMIC = 1 << 1,        /* it has just made an atomic update */
    FRAME_SHARED_LINE = 1 << 2,   /* it stores to a cache line that another thread stores to */
    FRAME_FOUND_NOTHING = 1 << 3, /* its system call has just met the end of a file, or no file */
};

/* A node in the tree of all calls seen. A stack is known by the number of its innermost frame. */
struct record_frame {
    uint32_t number;
    uint32_t caller;
    uint32_t file;     /* Native: a module. Python, Java and R: a label */
    uint32_t function; /* a label. Native frames get theirs from SYMBOLS */
    uint32_t position; /* Native: an address within the instruction or call. Else the line */
    uint8_t kind;      /* enum frame_kind */
    uint8_t flags;     /* enum frame_flag */
    uint16_t unused;
};

/* ITEMS: struct record_frame. */
struct record_frames {
    uint32_t flags;
};

/* What lies at a native frame's position. Inlined calls give several, the outermost first. */
struct record_symbol {
    uint32_t position;
    uint32_t function; /* labels */
    uint32_t file;
    uint32_t line;
};

/* ITEMS: struct record_symbol. Those of one position stand together, in one record. */
struct record_symbols {
    uint32_t module;
};

enum thread_state_kind {
    STATE_RUNNING, /* or waiting for a CPU */
    STATE_SPINNING,
    STATE_GIL,
    STATE_LOCK, /* any other futex: a lock, a condition, a barrier or a join */
    STATE_PIPE, /* or a poll whose descriptors are unknown */
    STATE_SOCKET,
    STATE_TIMER,
    STATE_CHILD,
    STATE_DISK,
    STATE_ASLEEP, /* on something else, or unknown */
    STATE_GPU,    /* in no trace: the model tells it from the stack */
    STATE_COUNT
};

/* A thread was seen in this stack and state. A sleeper that has not run since its last sample may
 * be left out: that sample stands until the next. */
struct record_stack_sample {
    int32_t pid;
    int32_t tid;
    uint32_t frame; /* 0 where only the state is known */
    /* For STATE_LOCK, equal for the waiters on one futex. After an update of either kind, a hash of
     * its cache line times CACHE_LINE_BYTES, plus its offset there. Otherwise 0. */
    uint32_t lock;
    uint32_t time_us; /* how much of the record's stretch it stands for */
    uint8_t state;    /* enum thread_state_kind */
    uint8_t unused[3];
};

/* Samples from the stretch that ends at the record's time. ITEMS: struct record_stack_sample. */
struct record_stacks {
    uint32_t length_us;
};

struct record_goroutine_sample {
    uint32_t frame;
    uint32_t count;
};

/* The goroutines that had no thread, among those of one process that were read. They stand for the
 * stretch that ends at the record's time. ITEMS: struct record_goroutine_sample. */
struct record_goroutines {
    uint32_t length_us;
    uint32_t read, all;
};

#endif
