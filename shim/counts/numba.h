/* Numba sizes its pool in Python, where no variable or query of its own can be answered. Telling it
 * of fewer CPUs would make numba.set_num_threads() raise an error for more. So the interpreter is
 * asked to call Numba's setter, on the main thread, as soon as the pool has started. */
#ifndef AFFSHIM_COUNTS_NUMBA_H
#define AFFSHIM_COUNTS_NUMBA_H

#include <stdint.h>

/* `pool` is the library of the threading layer, which is starting. */
void numba_limit(uint32_t pool);
void numba_forked_child(void);

#endif
