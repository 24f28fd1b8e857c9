/* Signals by name. */
#pragma once

#include "base/number.h"

#include <signal.h>

/** Reads "USR1", "SIGUSR1", "usr1" or "10". */
bool signal_parse(const char *text, int *ret);
/** "SIGUSR1", or "signal 40". */
struct number_text signal_name(int number);

/** Whether it is sent to end or halt a process, and so needs no handler. */
bool signal_means_to_stop(int number);

/** As a shell gives it: 128 and the signal's number, for a command that a signal ended. */
int exit_status_of(int wait_status);
