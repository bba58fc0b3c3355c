#include "tools/cli/witness.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    /* Slurm signals a step's processes one by one. */
    PATIENCE_NS = 20000000,
    ANSWER_MS = 5000,
};

/* Otherwise `pkill afftrace` would reach both, and pass for a signal to the group. */
static void drop_name(char *const *words)
{
    while (words[1])
        words++;
    memset(program_invocation_name, 0, (size_t)(strchr(*words, '\0') - program_invocation_name));
    prctl(PR_SET_NAME, "signal-witness");
}

static _Noreturn void answer(int socket)
{
    for (unsigned char number; read(socket, &number, 1) == 1;) {
        sigset_t only;
        sigemptyset(&only);
        sigaddset(&only, number);
        bool seen = sigtimedwait(&only, NULL, &(struct timespec){.tv_nsec = PATIENCE_NS}) > 0;
        send(socket, &seen, 1, MSG_NOSIGNAL);
    }
    _exit(0);
}

int witness_start(char *const *words)
{
    int sockets[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets) != 0)
        return -1;
    /* Two forks, so that the command stays afftrace's only child. */
    pid_t middle = fork();
    if (middle == 0) {
        drop_name(words);
        for (int descriptor = 0; descriptor <= sockets[0]; descriptor++)
            close(descriptor);
        if (fork() == 0)
            answer(sockets[1]);
        _exit(0);
    }
    if (middle > 0)
        waitpid(middle, NULL, 0);
    close(sockets[1]);
    return sockets[0];
}

bool witness_saw(int witness, int signal_number)
{
    unsigned char byte = (unsigned char)signal_number;
    struct pollfd ready = {.fd = witness, .events = POLLIN};
    if (send(witness, &byte, 1, MSG_NOSIGNAL) == 1 && poll(&ready, 1, ANSWER_MS) == 1 &&
        read(witness, &byte, 1) == 1)
        return byte != 0;
    /* A late answer must not be taken for the next one. */
    shutdown(witness, SHUT_RDWR);
    return false;
}
