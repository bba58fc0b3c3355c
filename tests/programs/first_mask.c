/* build: -static */
/* Prints its label and how many CPUs it starts with. No preload can reach it. */
#include <sched.h>
#include <stdio.h>

int main(int count, char **arguments)
{
    cpu_set_t mask;
    if (count != 2 || sched_getaffinity(0, sizeof mask, &mask) != 0)
        return 2;
    printf("%s %d\n", arguments[1], CPU_COUNT(&mask));
    return 0;
}
