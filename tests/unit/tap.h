/* TAP for unit tests: each check prints one line, and main returns tap_done(). */
#ifndef TESTS_UNIT_TAP_H
#define TESTS_UNIT_TAP_H

#include <math.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

/* The arguments after the values name the check, as for printf. Each returns whether it passed. */
#define tap_ok(condition, ...) tap_report((condition), __FILE__, __LINE__, __VA_ARGS__)
#define tap_int(got, want, ...) tap_ok(tap_same_int((got), (want)), __VA_ARGS__)
#define tap_str(got, want, ...) tap_ok(tap_same_str((got), (want)), __VA_ARGS__)
#define tap_near(got, want, margin, ...) tap_ok(tap_close((got), (want), (margin)), __VA_ARGS__)

static int tap_count, tap_failures;

__attribute__((format(printf, 4, 5))) static inline bool tap_report(bool passed, const char *file,
                                                                    int line, const char *name, ...)
{
    va_list arguments;

    printf("%s %d - ", passed ? "ok" : "not ok", ++tap_count);
    va_start(arguments, name);
    vprintf(name, arguments);
    va_end(arguments);
    putchar('\n');
    if (!passed) {
        printf("#   at %s:%d\n", file, line);
        tap_failures++;
    }
    fflush(stdout);
    return passed;
}

static inline bool tap_same_int(long long got, long long want)
{
    if (got != want)
        printf("#   got %lld, want %lld\n", got, want);
    return got == want;
}

static inline bool tap_same_str(const char *got, const char *want)
{
    bool same = got && want ? strcmp(got, want) == 0 : got == want;

    if (!same)
        printf("#   got \"%s\", want \"%s\"\n", got ? got : "(null)", want ? want : "(null)");
    return same;
}

static inline bool tap_close(double got, double want, double margin)
{
    bool near = fabs(got - want) <= margin;

    if (!near)
        printf("#   got %g, want %g within %g\n", got, want, margin);
    return near;
}

static inline int tap_done(void)
{
    printf("1..%d\n", tap_count);
    return tap_failures != 0;
}

#endif
