/* Command lines as people read them. `arguments` are each ended by NUL. */
#include "tools/model/loader.h"

static const char *const interpreters[] = {"python*", "pypy*", "sh",      "bash",  "dash", "zsh",
                                           "perl",    "ruby",  "Rscript", "julia", "node"};

const char *command_joined(struct loader *loader, struct span arguments)
{
    char buffer[RECORD_SIZE_MAX];
    struct text line = text_over(buffer, sizeof buffer);
    while (arguments.length) {
        text_add(&line, line.length ? " " : "");
        text_add_span(&line, span_take(&arguments, '\0'));
    }
    return line.length ? intern_text(loader, span_of(buffer)) : NULL;
}

static bool is_interpreter(const char *name)
{
    for (size_t at = 0; at < ARRAY_LENGTH(interpreters); at++)
        if (span_matches(span_of(name), span_of(interpreters[at])))
            return true;
    return false;
}

/* The script or module among an interpreter's arguments; empty where code is given inline. */
static struct span script_argument(struct span arguments)
{
    while (arguments.length) {
        struct span argument = span_take(&arguments, '\0');
        if (!span_matches(argument, span_of("-*")))
            return argument;
        if (span_equals(argument, "-") || span_equals(argument, "-e") ||
            (span_matches(argument, span_of("-*c")) && !span_matches(argument, span_of("--*"))))
            break;
        if (span_equals(argument, "-X") || span_equals(argument, "-W") ||
            span_equals(argument, "-o"))
            span_take(&arguments, '\0');
    }
    return span_of("");
}

const char *command_short_name(struct loader *loader, struct span arguments, const char *program)
{
    const char *first = arguments.length ? intern_text(loader, span_take(&arguments, '\0')) : "";
    const char *path = *first ? first : program;
    if (!path)
        return NULL;
    struct span script = is_interpreter(path_base(path)) ? script_argument(arguments) : span_of("");
    return intern_text(loader,
                       span_of(path_base(script.length ? intern_text(loader, script) : path)));
}

/* Python's helpers are all `python -c ...`, and its workers run the code of the script above. */
static const struct python_helper {
    const char *mark;
    const char *name; /* NULL for a worker */
} python_helpers[] = {{"resource_tracker import", "resource_tracker"},
                      {"multiprocessing.forkserver import", "forkserver"},
                      {"multiprocessing.spawn import", NULL},
                      {"loky.backend.popen_loky", NULL}};

static const struct python_helper *python_helper_of(const struct process *process)
{
    for (size_t at = 0; process->parent && process->command && at < ARRAY_LENGTH(python_helpers);
         at++)
        if (strstr(process->command, python_helpers[at].mark))
            return &python_helpers[at];
    return NULL;
}

bool command_is_python_helper(const struct process *process)
{
    return python_helper_of(process) != NULL;
}

void command_name_python_helper(struct process *process)
{
    const struct python_helper *helper = python_helper_of(process);
    if (!helper)
        return;
    const struct process *above = process->parent;
    if (above->name == helper->name && above->parent)
        above = above->parent;
    process->name = process->has_execed && helper->name ? helper->name : above->name;
}
