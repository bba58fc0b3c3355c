/* The variables that make an OpenMP runtime pin its threads. */
#ifndef AFFSHIM_MACHINE_PINNING_H
#define AFFSHIM_MACHINE_PINNING_H

#include <stdbool.h>

/* Strongest first. */
enum pinning {
    PINNING_KMP_AFFINITY, /* GNU OpenMP does not read it */
    PINNING_GOMP_CPU_AFFINITY,
    PINNING_OMP_PROC_BIND,
    PINNING_OMP_PLACES,
    PINNING_COUNT
};

const char *pinning_name(enum pinning pinning);
/* `value` is NULL where the variable is not set. */
bool pinning_is_on(const char *value);

#endif
