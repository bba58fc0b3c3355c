/* move_levers HOW COMMAND...: runs the command, and moves its levers in the monitor's place. It
 * must be in the job, under a policy and AFFSHIM_DRY_RUN, so that the monitor moves none.
 *
 *   file    every lever is as low as it goes while the file `lowered` exists
 *   NUMBER  the seed for moving them at random; it prints how often it moved each kind */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "shim/common/counts/levers.h"
#include "shim/common/job/watch.h"

#define SHORT_SPIN 50

static int lever_at_random(const struct lever *lever)
{
    int values = lever->facts.kind == LEVER_COUNT ? lever->facts.normal : 2 * SHORT_SPIN;
    if (lever->facts.is_all_or_one)
        return (int)(random() % 2);
    return random() % 2 ? 1 + (int)(random() % (values - 1)) : 0;
}

static int lever_by_file(const struct lever *lever)
{
    return access("lowered", F_OK) != 0 ? 0 : lever->facts.kind == LEVER_COUNT ? 1 : SHORT_SPIN;
}

/* The shim hides the job's variable from getenv(). */
static bool job_find(void)
{
    FILE *file = fopen("/proc/self/environ", "r");
    char *entry = NULL;
    size_t size = 0;
    bool found = false;
    while (file && !found && getdelim(&entry, &size, 0, file) > 0)
        found = strstr(entry, JOB_VARIABLE "=") == entry && job_watch(strchr(entry, ':') + 1);
    free(entry);
    return file && fclose(file) == 0 && found;
}

int main(int count, char **arguments)
{
    if (count < 3 || !job_find() || !levers_open())
        return 2;
    bool by_file = strcmp(arguments[1], "file") == 0;
    srandom((unsigned)strtoul(arguments[1], NULL, 10));
    if (fork() == 0) {
        execvp(arguments[2], arguments + 2);
        _exit(127);
    }
    long moves[LEVER_SPIN + 1] = {0};
    int status = 0;
    while (waitpid(-1, &status, WNOHANG) == 0) {
        for (int index = 0; index < levers_used(); index++) {
            struct lever *lever = levers_at(index);
            int wanted = !lever ? 0 : by_file ? lever_by_file(lever) : lever_at_random(lever);
            if (lever && wanted != lever->lowered)
                moves[lever->facts.kind] += lever_move(lever, wanted, lever->reads) == LEVER_MOVED;
        }
        usleep(by_file ? 20000 : (useconds_t)(random() % 600));
    }
    if (!by_file)
        printf("counts=%ld spins=%ld\n", moves[LEVER_COUNT], moves[LEVER_SPIN]);
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}
