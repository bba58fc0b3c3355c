#ifndef AFFSHIM_MACHINE_PROCESSOR_H
#define AFFSHIM_MACHINE_PROCESSOR_H

#include <stdbool.h>
#include <stddef.h>

/* Such as "AMD EPYC 7763 64-Core Processor". False where the machine does not say. */
bool processor_model(char *model, size_t size);

#endif
