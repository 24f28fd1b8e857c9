#include "commands/watch/watched_child.h"

#include "base/clock.h"

#include <errno.h>
#include <spawn.h>
#include <sys/select.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

extern char **environ;

/* The first STOP_SIGNALS of them end a watch that has no command. */
static const int PASSED_ON[] = {SIGHUP, SIGINT, SIGTERM, SIGQUIT, SIGUSR1, SIGUSR2, SIGALRM};

enum {
    STOP_SIGNALS = 3,
    MAX_SLEEP_SECONDS = 3600,
};

enum arrival {
    NOT_ARRIVED,
    FROM_KEYBOARD, /* The terminal has sent it to the whole process group. */
    FROM_ELSEWHERE,
};

static volatile sig_atomic_t arrivals[COUNT_OF(PASSED_ON)];

static void note_signal(int number, siginfo_t *info, void *context)
{
    (void)context;
    bool is_from_process = info->si_code <= 0 || info->si_code == SI_USER;
    bool is_key = (number == SIGINT || number == SIGQUIT) && !is_from_process;
    for (size_t i = 0; i < COUNT_OF(PASSED_ON); i++) {
        if (PASSED_ON[i] == number)
            arrivals[i] = is_key ? FROM_KEYBOARD : FROM_ELSEWHERE;
    }
}

/** An ignored signal, as under nohup, stays ignored. Others are delivered only during a wait. */
static void catch_signal(int number)
{
    struct sigaction action = {.sa_sigaction = note_signal, .sa_flags = SA_SIGINFO}, usual;
    sigemptyset(&action.sa_mask);
    if (sigaction(number, NULL, &usual) == 0 && usual.sa_handler == SIG_IGN && number != SIGCHLD)
        return;

    sigaddset(&action.sa_mask, number);
    sigprocmask(SIG_BLOCK, &action.sa_mask, NULL);
    sigaction(number, &action, NULL);
}

static int spawn(struct watched_child *watched_child, char *const *command)
{
    posix_spawnattr_t attributes;
    int failure = posix_spawnattr_init(&attributes);
    if (failure)
        return failure;

    /* main() ignores SIGXFSZ, and the command must not inherit that. */
    sigset_t defaults;
    sigemptyset(&defaults);
    sigaddset(&defaults, SIGXFSZ);
    posix_spawnattr_setsigdefault(&attributes, &defaults);
    posix_spawnattr_setsigmask(&attributes, &watched_child->usual_mask);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETSIGMASK);

    failure = posix_spawnp(&watched_child->child, command[0], NULL, &attributes, command, environ);
    posix_spawnattr_destroy(&attributes);
    return failure;
}

struct error *watched_child_begin(struct watched_child *watched_child, char *const *command)
{
    sigprocmask(SIG_BLOCK, NULL, &watched_child->usual_mask);
    for (size_t i = 0; i < (command ? COUNT_OF(PASSED_ON) : STOP_SIGNALS); i++)
        catch_signal(PASSED_ON[i]);
    if (!command)
        return NULL;

    /* Keep waiting for the command even if our output is closed. */
    catch_signal(SIGPIPE);
    catch_signal(SIGCHLD);

    int failure = spawn(watched_child, command);
    if (!failure)
        return NULL;
    return error_advise(error_from_errno("run", failure), "check the command's %s",
                        failure == ENOENT ? "name" : "file");
}

static void reap(struct watched_child *watched_child)
{
    int status;
    for (pid_t ended; (ended = waitpid(-1, &status, WNOHANG)) > 0;) {
        if (ended == watched_child->child) {
            watched_child->wait_status = status;
            watched_child->is_over = true;
        }
    }
}

static void handle_arrivals(struct watched_child *watched_child)
{
    for (size_t i = 0; i < COUNT_OF(PASSED_ON); i++) {
        if (arrivals[i] == NOT_ARRIVED)
            continue;

        bool reached_group = (watched_child->reached_group &&
                              watched_child->reached_group(watched_child->context)) ||
                             arrivals[i] == FROM_KEYBOARD;
        if (!watched_child->child)
            watched_child->is_over = true;
        else if (!reached_group || getpgid(watched_child->child) != getpgrp())
            kill(watched_child->child, PASSED_ON[i]);
        arrivals[i] = NOT_ARRIVED;
    }
    reap(watched_child);
}

void watched_child_wait(struct watched_child *watched_child, double deadline)
{
    sigset_t mask = watched_child->usual_mask;
    sigdelset(&mask, SIGCHLD);
    do {
        double left = deadline - monotonic_seconds();
        double seconds = MIN(MAX(left, 0.0), (double)MAX_SLEEP_SECONDS);
        struct timespec timeout = {(time_t)seconds,
                                   (long)((seconds - (double)(time_t)seconds) * 1e9)};
        pselect(0, NULL, NULL, NULL, &timeout, &mask);
        handle_arrivals(watched_child);
    } while (!watched_child->is_over && monotonic_seconds() < deadline);
}

void watched_child_end(const struct watched_child *watched_child)
{
    for (size_t i = 0; i < COUNT_OF(PASSED_ON); i++) {
        if (signal(PASSED_ON[i], SIG_IGN) != SIG_IGN)
            signal(PASSED_ON[i], SIG_DFL);
    }
    sigprocmask(SIG_SETMASK, &watched_child->usual_mask, NULL);
}
