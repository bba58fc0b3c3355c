/* build: -lversion_variable */
/* Looks for OpenMP and a BLAS in the ways that programs do, without being linked to any. */
#include <dlfcn.h>
#include <stdio.h>

void omp_set_num_threads(int count) __attribute__((weak));
void omp_set_num_threads_(int *count) __attribute__((weak));
void openblas_set_num_threads(int count) __attribute__((weak));
void MKL_Set_Num_Threads(int count) __attribute__((weak));
const char *version_variable(void);

int main(void)
{
    static const char *const names[] = {
        "omp_set_num_threads", "omp_set_num_threads_",      "openblas_set_num_threads",
        "MKL_Set_Num_Threads", "MKL_Set_Num_Threads_Local", "bli_thread_set_num_threads",
    };
    int found = !!omp_set_num_threads + !!omp_set_num_threads_ + !!openblas_set_num_threads +
                !!MKL_Set_Num_Threads;
    for (size_t at = 0; at < sizeof names / sizeof *names; at++)
        found += dlsym(RTLD_DEFAULT, names[at]) != NULL;
    printf("found %d, version %s\n", found, version_variable());
    return 0;
}
