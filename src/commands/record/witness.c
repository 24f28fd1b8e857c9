#include "commands/record/witness.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stddef.h>
#include <sys/socket.h>
#include <unistd.h>

enum {
    SPREAD_MILLISECONDS = 50, /* Slurm signals a job's processes one by one. */
    ANSWER_MILLISECONDS = 5000,
};

static bool has_news(const struct witness *witness, int milliseconds)
{
    return poll(&(struct pollfd){witness->socket, POLLIN, 0}, 1, milliseconds) > 0;
}

/** A process that has been sent a fatal signal never answers, however late it is scheduled. */
static bool is_dead(const struct witness *witness)
{
    char byte = 0;
    return send(witness->socket, &byte, 1, MSG_NOSIGNAL) != 1 ||
           (has_news(witness, ANSWER_MILLISECONDS) && read(witness->socket, &byte, 1) != 1);
}

static bool spawn_with(const posix_spawn_file_actions_t *actions)
{
    posix_spawnattr_t attributes;
    if (posix_spawnattr_init(&attributes) != 0)
        return false;

    sigset_t none;
    sigemptyset(&none);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);

    pid_t pid;
    char *arguments[] = {"sh", "-c", "ulimit -c 0; exec cat -u 2>/dev/null", NULL};
    int failure = posix_spawn(&pid, "/bin/sh", actions, &attributes, arguments, (char *[]){NULL});
    posix_spawnattr_destroy(&attributes);
    return !failure;
}

static bool spawn_on(int socket)
{
    posix_spawn_file_actions_t actions;
    if (posix_spawn_file_actions_init(&actions) != 0)
        return false;

    bool is_spawned = posix_spawn_file_actions_adddup2(&actions, socket, STDIN_FILENO) == 0 &&
                      posix_spawn_file_actions_adddup2(&actions, socket, STDOUT_FILENO) == 0 &&
                      spawn_with(&actions);
    posix_spawn_file_actions_destroy(&actions);
    return is_spawned;
}

void witness_init(struct witness *witness)
{
    int sockets[2];
    *witness = (struct witness){0};
    if (socketpair(AF_UNIX, SOCK_STREAM, 0, sockets) != 0)
        return;

    *witness = (struct witness){.is_there = true, .socket = sockets[0]};
    bool is_spawned = fcntl(sockets[0], F_SETFD, FD_CLOEXEC) == 0 && spawn_on(sockets[1]);
    close(sockets[1]);
    if (!is_spawned || is_dead(witness))
        witness_deinit(witness);
}

/** `cat` ends with its input. */
void witness_deinit(struct witness *witness)
{
    if (witness->is_there)
        close(witness->socket);
    witness->is_there = false;
}

static void replace(struct witness *witness)
{
    witness_deinit(witness);
    witness_init(witness);
}

bool witness_got_signal(struct witness *witness)
{
    if (!witness->is_there)
        return false;

    has_news(witness, SPREAD_MILLISECONDS);
    if (!is_dead(witness))
        return false;
    replace(witness);
    return true;
}

void witness_check(struct witness *witness)
{
    if (!witness->is_there || !has_news(witness, 0))
        return;

    /* The first time, the signal may still be on its way to memviz. */
    if (witness->was_found_dead)
        replace(witness);
    else
        witness->was_found_dead = true;
}
