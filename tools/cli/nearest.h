/* Guessing what a mistyped word was meant to be. */
#ifndef AFFSHIM_CLI_NEAREST_H
#define AFFSHIM_CLI_NEAREST_H

#include "tools/util/memory.h"

/* Begin with `{.word = typed}`, and offer each candidate. */
struct nearest {
    const char *word;
    const char *best; /* NULL while none is near enough */
    size_t distance;
};

void nearest_offer(struct nearest *nearest, const char *candidate);
/* "; did you mean '--json'?" for the prefix "--", or "". */
const char *nearest_hint(struct arena *arena, const struct nearest *nearest, const char *prefix);

#endif
