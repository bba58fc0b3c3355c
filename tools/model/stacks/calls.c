/* What one more call makes of a stack: whose code it is, and what its time is spent on. */
#include <string.h>

#include "shim/common/base/installed.h"
#include "shim/common/base/python_source.h"
#include "tools/model/source.h"
#include "tools/model/stacks/loader.h"

/* Beyond this a call takes the place of the innermost frame. */
#define DEPTH_MAX 1024

enum {
    SEED_FRAME = 110,
    SEED_STACK
};

struct known_frame {
    struct frame frame;
    int purpose;       /* -1 where no row matches */
    bool is_system;    /* the C library and its kin, which work for whoever called */
    bool is_passage;   /* the interpreter or the shim, which a call only goes through */
    bool initializes;  /* it calls a pool's initializer, which is part of a worker's start */
    bool starts_child; /* what called it is the command that Python wrote for a child */
};

static const char installed_sources[] =
    "/usr/include/* /usr/lib* /usr/local/include/* /usr/local/go/* /usr/share/go* /rustc/* "
    "/rust/deps/* */.cargo/registry/* */.rustup/* */pkg/mod/* */include/c++/* */lib/gcc/* "
    "*/lib/clang/* */site-packages/* */sysdeps/* */go*/src/runtime/* */go*/src/sync/* "
    "*/go*/src/internal/* <*";
static const char java_libraries[] =
    "java/* javax/* jdk/* sun/* com/sun/* scala/* kotlin/* kotlinx/* clojure/* groovy/* akka/* "
    "org/apache/* org/springframework/* org/junit/* org/slf4j/* com/google/* com/fasterxml/* "
    "io/netty/* ch/qos/* LambdaForm$*";
static const char jvm_libraries[] = "libjvm.so libjli.so libjava.so libnio.so libnet.so libzip.so";
static const char system_libraries[] =
    "libc.so* libc-2* libpthread* libdl* librt* ld-* libm.so* libm-2* libmvec* libgcc_s* "
    "libstdc++* libffi* libaffshim* [*";

/* They pass a call on, and say nothing of it. */
static const char bindings[] =
    "*:pyo3::* *:pybind11::* Java:java.lang.Thread.run* Java:*Worker*.run Java:*.runWorker "
    "*:runtime.goexit";

static const char r_worker_loops[] = "R/parallel:work* R/parallel:slaveLoop R/parallel:sendMaster";
static const char r_passages[] =
    "R/base:try* R/base:doTryCatch R/base:do.call R/base:eval* R/base:with* "
    "R/base:suppress* R/base:source R/base:local";

static bool frame_is_java(const struct frame *frame)
{
    return frame->library && strcmp(frame->library->path, JAVA_LIBRARY) == 0;
}

static bool frame_is_users(const struct frame *frame, const struct stack *caller)
{
    if (frame->guessed || frame->kind == FRAME_JIT)
        return false;
    if (frame->kind == FRAME_R)
        return !frame->file;
    if (frame->kind == FRAME_PYTHON) {
        /* Generated code is called "<string>" too, but only `python -c` begins in it. */
        bool in_command =
            !caller || !caller->has_python || (caller->users && caller->users->file == frame->file);
        /* cloudpickle gives that name to the file of a script's functions. */
        return frame->file && (python_file_is_users(frame->file, in_command) ||
                               strcmp(frame->file, "<dynamic-code>") == 0);
    }
    const struct library *library = frame->library;
    if (frame_is_java(frame))
        return !path_matches_any(frame->file, java_libraries);
    if (!library || library_is_runtime(library) || frame_matches(frame, "*:runtime/cgo*") ||
        file_matches_any(library->name, system_libraries) ||
        file_matches_any(library->name, jvm_libraries))
        return false;
    if (binary_is_installed(library->path) ||
        (binary_may_be_installed(library->path) && !frame->file))
        return false;
    if (frame->file)
        return !path_matches_any(frame->file, installed_sources);
    return !frame->function ||
           !path_matches_any(frame->function, "std::* core::* alloc::* <std::* <core::* _start "
                                              "runtime.* sync.* __* [*");
}

static int purpose_find(const struct frame *frame)
{
    static const struct {
        enum purpose purpose;
        const char *patterns;
    } rows[] = {
#define PURPOSE(kind, patterns) {PURPOSE_##kind, patterns},
#include "tools/model/stacks/purposes.def"
#undef PURPOSE
    };
    for (size_t at = 0; at < ARRAY_LENGTH(rows); at++)
        if (frame_matches(frame, rows[at].patterns))
            return (int)rows[at].purpose;
    return -1;
}

/* The same function calls the tasks too, from a later line. An initializer that never gets there is
 * the worker's whole work. */
static bool frame_calls_initializer(struct loader *loader, const struct frame *frame)
{
    if (!frame_matches(frame, "*/_utils/worker.py:_worker_loop */multiprocessing/pool.py:worker "
                              "*/process*.py:_process_worker"))
        return false;
    struct span code = span_of(source_text(
        loader->arena, loader->model, &(struct place){.file = frame->file, .line = frame->line}));
    return (span_matches(code, span_of("init_fn(*")) ||
            span_matches(code, span_of("initializer(*"))) &&
           frames_have_later_line(loader, frame);
}

/* A worker's loop also frees each task, which takes as long as to unpickle it. */
static bool frame_frees_task(struct loader *loader, const struct frame *frame)
{
    if (!frame_matches(frame, "*/multiprocessing/pool.py:worker */process*.py:_process_worker"))
        return false;
    struct span code = span_of(source_text(
        loader->arena, loader->model, &(struct place){.file = frame->file, .line = frame->line}));
    return span_matches(code, span_of("task = * = None")) || span_matches(code, span_of("del *"));
}

static const struct known_frame *frame_intern(struct loader *loader, const struct frame *frame)
{
    uintptr_t words[] = {(uintptr_t)frame->function, (uintptr_t)frame->file,
                         (uintptr_t)frame->library, (uintptr_t)frame->line,
                         frame->kind << 2 | frame->guessed << 1 | frame->is_users};
    uint64_t key = hash_bytes(SEED_FRAME, words, sizeof words);
    struct known_frame *known = map_get(&loader->interned, key);
    if (known)
        return known;
    const struct library *library = frame->library;
    known = arena_allocate(loader->arena, 1, sizeof *known);
    *known = (struct known_frame){
        .frame = *frame,
        .purpose = frame_frees_task(loader, frame) ? PURPOSE_HANDOFF : purpose_find(frame),
        .is_system = library && file_matches_any(library->name, system_libraries),
        .is_passage = library && (runtime_info(library->runtime)->class == CLASS_INTERPRETER ||
                                  file_matches_any(library->name, "libaffshim* libR.so R")),
        .initializes = frame_calls_initializer(loader, frame),
        .starts_child = frame_matches(frame, "*/multiprocessing/spawn.py:spawn_main "
                                             "*/forkserver.py:main */resource_tracker.py:main"),
    };
    map_set(&loader->interned, key, known);
    return known;
}

/* libgomp jumps to the code that waits for a lock, which has no name, and leaves no other frame. */
static bool enters_critical(struct loader *loader, const struct stack *caller,
                            const struct frame *frame)
{
    const struct frame *above = caller ? caller->frame : NULL;
    if (frame->guessed || !above || !above->is_users || !above->line || frame->function ||
        !frame->library || frame->library->runtime != RUNTIME_GNU_OPENMP)
        return false;
    struct place place = {.file = above->file, .line = above->line, .library = above->library};
    const char *code = source_text(loader->arena, loader->model, &place);
    return code && strcasestr(code, "omp critical");
}

static enum purpose purpose_after(const struct stack *caller, const struct known_frame *known)
{
    const struct frame *frame = &known->frame;
    enum purpose above = stack_purpose(caller);
    if (frame->guessed)
        return above;
    if (frame->is_users && known->purpose < 0)
        return PURPOSE_WORK;
    if (above == PURPOSE_IMPORT || above == PURPOSE_COMPILE || above == PURPOSE_DEVICE)
        return above;
    /* An ending thread gives its stack back. */
    if (caller && frame_matches(caller->frame, "lib*:start_thread") &&
        frame_matches(frame, "libc*:*madvise"))
        return PURPOSE_SPAWN;
    /* Locks and wake-ups are part of whatever overhead uses them. */
    bool is_detail = above != PURPOSE_WORK && known->purpose >= PURPOSE_HANDOFF;
    if (known->purpose >= 0 && !is_detail)
        return (enum purpose)known->purpose;
    /* A native runtime calls back into the code that it runs in parallel. */
    bool is_called_back =
        above >= PURPOSE_HANDOFF && caller->frame->kind == FRAME_NATIVE &&
        runtime_info(caller->frame->library ? caller->frame->library->runtime : 0)->class ==
            CLASS_OPENMP &&
        frame->library != caller->frame->library && !known->is_system;
    return is_called_back ? PURPOSE_WORK : above;
}

/* The entry to the innermost library says most, and the C library least. */
static const struct frame *inside_after(const struct stack *caller, const struct known_frame *known)
{
    const struct frame *frame = &known->frame;
    const struct frame *above = caller ? caller->inside : NULL;
    if (frame->guessed || known->is_passage ||
        (above && frame_is_java(above) && frame->library &&
         file_matches_any(frame->library->name, jvm_libraries)))
        return above;
    /* The first call into a package is the one that the user wrote, or gave to a worker. */
    if (frame->kind == FRAME_R && frame_matches(frame, r_worker_loops))
        return NULL;
    if (frame->kind == FRAME_R)
        return above || frame->is_users || frame_matches(frame, r_passages) ? above : frame;
    if (above && frame->library && above->library == frame->library)
        return above->function && !frame_matches(above, bindings) ? above : frame;
    if (known->is_system && above && above->kind != FRAME_PYTHON)
        return above;
    /* Every thread begins in the C library. */
    if (known->is_system && !(caller && (caller->users || caller->has_python)))
        return NULL;
    return known->is_system && above ? above : frame;
}

const struct stack *stack_push(struct loader *loader, const struct stack *caller,
                               struct frame frame)
{
    if (caller && caller->depth >= DEPTH_MAX)
        caller = caller->caller;
    if (frame.line <= 0 || !frame.file)
        frame.line = 0;
    if (enters_critical(loader, caller, &frame))
        frame.function = "[critical]";
    frame.is_users = frame_is_users(&frame, caller);
    const struct known_frame *known = frame_intern(loader, &frame);
    uintptr_t words[] = {(uintptr_t)caller, (uintptr_t)known};
    uint64_t key = hash_bytes(SEED_STACK, words, sizeof words);
    struct stack *stack = map_get(&loader->interned, key);
    if (stack)
        return stack;

    const struct frame *users = caller && !known->starts_child ? caller->users : NULL;
    /* A line further out says more than a function alone. */
    bool is_unnamed = frame.kind == FRAME_R && span_equals(span_of(frame.function), R_UNNAMED);
    bool is_place = frame.is_users && (frame.line || !users || (!users->line && !is_unnamed));
    bool is_in_initializer = known->initializes || (caller && caller->is_in_initializer);
    enum purpose purpose = purpose_after(caller, known);
    stack = arena_allocate(loader->arena, 1, sizeof *stack);
    *stack = (struct stack){
        .caller = caller,
        .frame = &known->frame,
        .users = is_place ? &known->frame : users,
        .inside = is_place ? NULL : inside_after(caller, known),
        .purpose = purpose == PURPOSE_WORK && is_in_initializer ? PURPOSE_SPAWN : purpose,
        .is_in_initializer = is_in_initializer,
        .depth = caller ? caller->depth + 1 : 1,
        .has_python = frame.kind == FRAME_PYTHON || (caller && caller->has_python),
    };
    map_set(&loader->interned, key, stack);
    return stack;
}
