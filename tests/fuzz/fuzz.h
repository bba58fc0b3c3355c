/* What the fuzz targets share. Each NAME_fuzz.c is linked with libFuzzer, and with replay.c. */
#ifndef TESTS_FUZZ_FUZZ_H
#define TESTS_FUZZ_FUZZ_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* The few kept inputs can afford what would slow a search. */
__attribute__((weak)) bool fuzz_is_replay;

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Holds for every input, whatever NDEBUG says. */
#define require(condition) \
    ((condition)           \
         ? (void)0         \
         : (fprintf(stderr, "%s:%d: not true: %s\n", __FILE__, __LINE__, #condition), abort()))

/* A message for the user: one line that no terminal would obey. */
static inline void require_plain_line(const char *line)
{
    require(*line);
    for (; *line; line++)
        require((unsigned char)*line >= ' ' && *line != 0x7f);
}

/* The path of a scratch file that holds these bytes until the next call. */
static inline const char *scratch_file(const void *data, size_t size)
{
    static FILE *file;
    static char path[64];

    if (!file) {
        require((file = tmpfile()));
        snprintf(path, sizeof path, "/proc/self/fd/%d", fileno(file));
    }
    require(pwrite(fileno(file), data, size, 0) == (ssize_t)size);
    require(ftruncate(fileno(file), size) == 0);
    return path;
}

#endif
