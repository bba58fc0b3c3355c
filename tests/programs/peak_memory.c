/* peak_memory COMMAND...: prints the command's peak resident kB on stderr. A child's peak starts
 * from its parent's, so the parent has to be as small as this. */
/* build: -static */
#include <err.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    struct rusage usage;
    int status;
    if (argc < 2)
        errx(2, "usage: peak_memory COMMAND...");
    pid_t child = fork();
    if (child == 0) {
        execv(argv[1], argv + 1);
        err(127, "%s", argv[1]);
    }
    if (child < 0 || wait4(child, &status, 0, &usage) != child)
        err(1, "%s", argv[1]);
    fprintf(stderr, "%ld\n", usage.ru_maxrss);
    return status != 0;
}
