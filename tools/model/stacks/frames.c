/* Questions to a frame or a stack. */
#include <string.h>

#include "tools/model/stacks.h"
#include "tools/symbols/symbols.h"

static bool pattern_matches(const struct frame *frame, struct span pattern)
{
    struct span file = span_take(&pattern, ':');
    const char *home = frame->library ? frame->library->name : frame->file;
    return span_matches(span_of(frame->function), pattern) && span_matches(span_of(home), file);
}

bool frame_matches(const struct frame *frame, const char *patterns)
{
    for (struct span rest = span_of(patterns); rest.length && !frame->guessed;)
        if (pattern_matches(frame, span_take(&rest, ' ')))
            return true;
    return false;
}

const struct frame *stack_find(const struct stack *stack, const char *patterns)
{
    for (; stack; stack = stack->caller)
        if (frame_matches(stack->frame, patterns))
            return stack->frame;
    return NULL;
}

bool library_is_runtime(const struct library *library)
{
    return library->runtime && !runtime_info(library->runtime)->section;
}

const char *place_preposition(const struct place *place, bool ran)
{
    bool is_java = place->library && strcmp(place->library->path, JAVA_LIBRARY) == 0;
    return !place->line ? "in" : ran && is_java ? "near" : "at";
}

const char *frame_describe(struct arena *arena, const struct frame *frame)
{
    const char *function = frame->function;
    if (frame->line && (frame->is_users || !frame->library))
        return arena_format(arena, "%s (%s:%d)", function ? function : "?", path_base(frame->file),
                            frame->line);
    if (frame->library)
        return function ? arena_format(arena, "%s in %s", function, frame->library->name)
                        : frame->library->name;
    if (function)
        return function;
    return frame->kind == FRAME_JIT ? "code compiled at run time" : "unknown code";
}

const char *origin_line(struct arena *arena, const struct origin *origin, uint32_t position)
{
    const struct library *program = origin->library;
    if (origin->python || !program || !position)
        return origin->python;
    struct symbols symbols = symbols_find(arena, program->path, program->identity, &position, 1);
    /* Rust compiles its own thread library in. */
    const struct symbol *call = symbols.count ? &symbols.items[symbols.count - 1] : NULL;
    if (!call || !call->file || !call->line || strstr(call->file, "/rustc/"))
        return NULL;
    return arena_format(arena, "%s:%u", path_base(call->file), call->line);
}

const char *thread_state_name(enum thread_state_kind state)
{
    static const char *const names[STATE_COUNT] = {
        [STATE_RUNNING] = "running", [STATE_SPINNING] = "spinning",
        [STATE_GIL] = "the GIL",     [STATE_LOCK] = "a lock",
        [STATE_PIPE] = "a pipe",     [STATE_SOCKET] = "a socket",
        [STATE_TIMER] = "a timer",   [STATE_CHILD] = "a child",
        [STATE_DISK] = "a disk",     [STATE_ASLEEP] = "something unknown",
        [STATE_GPU] = "the GPU",
    };
    return names[state];
}
