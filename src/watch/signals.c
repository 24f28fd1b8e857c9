#include "watch/signals.h"

#include "base/common.h"

#include <stdio.h>
#include <strings.h>
#include <sys/wait.h>

enum {
    HIGHEST_SIGNAL = 64
};

static const struct named_signal {
    const char *name;
    int number;
    bool means_to_stop;
} SIGNALS[] = {
    {"USR1", SIGUSR1, false}, {"USR2", SIGUSR2, false}, {"HUP", SIGHUP, false},
    {"ALRM", SIGALRM, false}, {"URG", SIGURG, false},   {"PROF", SIGPROF, false},
    {"INT", SIGINT, true},    {"QUIT", SIGQUIT, true},  {"ABRT", SIGABRT, true},
    {"TERM", SIGTERM, true},  {"KILL", SIGKILL, true},  {"STOP", SIGSTOP, true},
    {"SEGV", SIGSEGV, true},  {"BUS", SIGBUS, true},
};

static const struct named_signal *find_signal(int number)
{
    for (size_t i = 0; i < COUNT_OF(SIGNALS); i++) {
        if (SIGNALS[i].number == number)
            return &SIGNALS[i];
    }
    return NULL;
}

bool signal_parse(const char *text, int *ret)
{
    const char *name = text + (strncasecmp(text, "SIG", 3) == 0 ? 3 : 0);
    for (size_t i = 0; i < COUNT_OF(SIGNALS); i++) {
        *ret = SIGNALS[i].number;
        if (strcasecmp(name, SIGNALS[i].name) == 0)
            return true;
    }

    struct integer number;
    if (!integer_parse(slice_of(text), &number) || !number.bits || number.bits > HIGHEST_SIGNAL)
        return false;
    *ret = (int)number.bits;
    return true;
}

struct number_text signal_name(int number)
{
    const struct named_signal *known = find_signal(number);
    struct number_text name;
    if (known)
        snprintf(name.text, sizeof(name.text), "SIG%s", known->name);
    else
        snprintf(name.text, sizeof(name.text), "signal %d", number);
    return name;
}

bool signal_means_to_stop(int number)
{
    const struct named_signal *known = find_signal(number);
    return known && known->means_to_stop;
}

int exit_status_of(int wait_status)
{
    return WIFSIGNALED(wait_status) ? 128 + WTERMSIG(wait_status) : WEXITSTATUS(wait_status);
}
