/* A scratch directory, which is the working directory until exit. */
#ifndef AFFSHIM_TESTS_FILES_H
#define AFFSHIM_TESTS_FILES_H

#include <ftw.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static char files_root[PATH_MAX];

static int file_remove(const char *path, const struct stat *status, int type, struct FTW *place)
{
    (void)status, (void)type, (void)place;
    return remove(path);
}

static void files_remove(void)
{
    nftw(files_root, file_remove, 16, FTW_DEPTH | FTW_PHYS);
}

static void files_begin(void)
{
    snprintf(files_root, sizeof files_root, "%s/affshim-unit.XXXXXX", getenv("TMPDIR") ?: "/tmp");
    if (!mkdtemp(files_root) || chdir(files_root) != 0)
        abort();
    atexit(files_remove);
}

/* Makes the folders on the way. */
__attribute__((format(printf, 2, 3))) static inline void file_put(const char *text,
                                                                  const char *format, ...)
{
    char path[PATH_MAX];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(path, sizeof path, format, arguments);
    va_end(arguments);
    for (char *slash = path; (slash = strchr(slash, '/')); *slash++ = '/') {
        *slash = '\0';
        mkdir(path, 0700);
    }
    FILE *file = fopen(path, "w");
    if (!file || fputs(text, file) < 0 || fclose(file) != 0)
        abort();
}

#endif
