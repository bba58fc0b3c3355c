#include "shim/counts/own_teams.h"

#include "shim/common/base/exports.h"
#include "shim/common/base/installed.h"
#include "shim/common/base/runtime.h"
#include "shim/counts/objects.h"

/* Nearly any program calls sysconf and its kin, so those count only beside a use of thread numbers.
 * One that uses them and never asks for the team's size has it from elsewhere. */
static bool file_needs_default_team(const char *path)
{
    static const char counts[] = "sysconf get_nprocs get_nprocs_conf sched_getaffinity "
                                 "pthread_getaffinity_np _ZNSt6thread20hardware_concurrencyEv "
                                 "_ZNSt3__16thread20hardware_concurrencyEv";
    /* Sections may wait for each other. */
    static const char needs_all[] =
        "omp_get_num_procs omp_get_num_procs_ GOMP_parallel_sections GOMP_sections_start";
    static const char sizes[] =
        "omp_get_num_threads omp_get_num_threads_ omp_get_max_threads omp_get_max_threads_";
    return file_has_import(path, needs_all) ||
           (file_has_import(path, "omp_get_thread_num omp_get_thread_num_") &&
            (file_has_import(path, counts) || !file_has_import(path, sizes)));
}

static void libraries_check(const struct link_map *first, void *result)
{
    bool *needs = result;
    for (const struct link_map *object = first; object && !*needs; object = object->l_next)
        *needs = *object->l_name && !binary_may_be_installed(object->l_name) &&
                 !runtime_from_path(object->l_name) && file_needs_default_team(object->l_name);
}

bool program_needs_default_team(void)
{
    bool needs = file_needs_default_team("/proc/self/exe");
    objects_visit(libraries_check, &needs);
    return needs;
}
