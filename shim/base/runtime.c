#include "shim/base/runtime.h"

#include "shim/base/text.h"

static const struct runtime_info runtimes[RUNTIME_COUNT] = {
    [RUNTIME_NONE] = {"", CLASS_NONE, "", ""},
#define RUNTIME(number, constant, title, class, globs, variables) \
    [number] = {title, CLASS_##class, globs, variables},
#include "affshim/runtimes.def"
#undef RUNTIME
};

const struct runtime_info *runtime_info(unsigned runtime)
{
    return &runtimes[runtime < RUNTIME_COUNT ? runtime : RUNTIME_NONE];
}

enum runtime runtime_from_path(const char *path)
{
    struct span file = span_of(path_base(path));
    for (unsigned runtime = 1; runtime < RUNTIME_COUNT; runtime++) {
        struct span globs = span_of(runtimes[runtime].file_globs);
        while (globs.length)
            if (span_matches(file, span_take(&globs, ' ')))
                return runtime;
    }
    return RUNTIME_NONE;
}
