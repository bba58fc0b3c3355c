/* Prints its pid, then the number of each signal that it gets. It dies of SIGINT or SIGTERM. */
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

int main(void)
{
    sigset_t all;
    int number = 0;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, NULL);
    setvbuf(stdout, NULL, _IOLBF, 0);
    printf("pid %d\n", getpid());
    while (number != SIGINT && number != SIGTERM && sigwait(&all, &number) == 0)
        printf("signal %d\n", number);
    signal(number, SIG_DFL);
    sigprocmask(SIG_UNBLOCK, &all, NULL);
    return raise(number);
}
