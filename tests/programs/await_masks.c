/* Waits until the threads of a name have the wanted masks in /proc, and prints those. It is one
 * process, since a shell loop takes minutes beside busy threads under emulation.
 *
 *   await_masks NAME WANT [STEADY_SECONDS]
 *
 * WANT is a glob for the sorted masks, as in "0 2-3". Or, for threads that have a CPU each, for
 * "cores=4 nodes=3,1": the cores in use, and the threads on each node in use, fullest first.
 * MAIN_THREADS=1 leaves out the threads that only inherited the name. */
#include <dirent.h>
#include <fnmatch.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define THREADS_MAX 64
#define CPUS_MAX 1024
#define LIST_SIZE 64
#define TEXT_SIZE ((THREADS_MAX + 1) * LIST_SIZE)

static char masks[THREADS_MAX][LIST_SIZE];
static int mask_count;

static void thread_look(const char *name, int pid, int tid)
{
    char path[64], line[256], found[LIST_SIZE] = "";
    snprintf(path, sizeof path, "/proc/%d/task/%d/status", pid, tid);
    FILE *status = fopen(path, "r");
    if (!status)
        return;
    if (fscanf(status, "Name: %63s", found) == 1 && !strcmp(found, name))
        while (mask_count < THREADS_MAX && fgets(line, sizeof line, status) &&
               !strstr(line, "(zombie)"))
            mask_count += sscanf(line, "Cpus_allowed_list: %63s", masks[mask_count]) == 1;
    fclose(status);
}

static void process_look(const char *name, int pid)
{
    char path[64], program[8];
    snprintf(path, sizeof path, "/proc/%d/exe", pid);
    if (readlink(path, program, sizeof program) < 0)
        return;
    snprintf(path, sizeof path, "/proc/%d/task", pid);
    DIR *tasks = opendir(path);
    for (struct dirent *task; tasks && (task = readdir(tasks));)
        if (getenv("MAIN_THREADS") ? atoi(task->d_name) == pid : atoi(task->d_name) > 0)
            thread_look(name, pid, atoi(task->d_name));
    if (tasks)
        closedir(tasks);
}

static int list_compare(const void *a, const void *b)
{
    return strverscmp(a, b);
}

static void masks_read(const char *name, char *text)
{
    mask_count = 0;
    DIR *processes = opendir("/proc");
    for (struct dirent *process; (process = readdir(processes));)
        if (atoi(process->d_name) > 0)
            process_look(name, atoi(process->d_name));
    closedir(processes);
    qsort(masks, (size_t)mask_count, LIST_SIZE, list_compare);
    *text = '\0';
    for (int index = 0; index < mask_count; index++)
        text += sprintf(text, "%s%.63s", index ? " " : "", masks[index]);
}

/* In the guest, a package is a node. */
static int cpu_fact(const char *cpu, const char *file)
{
    char path[200];
    int value = 0;
    snprintf(path, sizeof path, "/sys/devices/system/cpu/cpu%.63s/topology/%s", cpu, file);
    FILE *stream = fopen(path, "r");
    if (!stream || fscanf(stream, "%d", &value) != 1)
        exit(2);
    fclose(stream);
    return value % CPUS_MAX;
}

static bool pins_match(const char *want)
{
    int on_core[CPUS_MAX] = {0}, on_node[CPUS_MAX] = {0}, cores = 0;
    for (int index = 0; index < mask_count; index++)
        if (strpbrk(masks[index], ",-") || (index && !strcmp(masks[index], masks[index - 1])))
            return false;
    for (int index = 0; index < mask_count; index++) {
        cores += !on_core[cpu_fact(masks[index], "thread_siblings_list")]++;
        on_node[cpu_fact(masks[index], "physical_package_id")]++;
    }
    char text[TEXT_SIZE], *end = text + sprintf(text, "cores=%d nodes", cores);
    for (int threads = mask_count; threads > 0; threads--)
        for (int node = 0; node < CPUS_MAX; node++)
            if (on_node[node] == threads)
                end += sprintf(end, "%c%d", end[-1] == 's' ? '=' : ',', threads);
    return !fnmatch(want, text, 0);
}

int main(int count, char **arguments)
{
    if (count < 3)
        return 2;
    const char *want = arguments[2], *patience = getenv("WAIT_SECONDS");
    time_t since = time(NULL), deadline = since + (patience ? atoi(patience) : 240);
    time_t steady = count > 3 ? atoi(arguments[3]) : 0;
    static char text[TEXT_SIZE], before[TEXT_SIZE];
    for (; time(NULL) < deadline; usleep(100000)) {
        masks_read(arguments[1], text);
        if (strcmp(text, before)) {
            since = time(NULL);
            strcpy(before, text);
            fprintf(stderr, "%s: %s\n", arguments[1], text);
        }
        bool matches =
            strncmp(want, "cores=", 6) ? !fnmatch(want, text, FNM_EXTMATCH) : pins_match(want);
        if (matches && time(NULL) - since >= steady)
            return puts(text) < 0;
    }
    fprintf(stderr, "gave up waiting for: %s\n", want);
    return 1;
}
