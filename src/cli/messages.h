/* Messages on standard error. Each is one line, whatever bytes it quotes. */
#pragma once

#include "cli/options/options.h"

enum status {
    STATUS_DONE = 0,
    STATUS_BREACHED = 1,
    STATUS_FAILED = 2,
};

/** Prints and destroys `err`, if there is one, and returns the exit status. `file` may be NULL. */
enum status print_failure(const char *file, struct error *err);
void print_error(const char *file, const struct error *err);
void print_line(const char *about, const char *message);
/* These print nothing under --quiet. */
void print_warning(const struct options *options, const char *file, const struct error *warning);
void print_warnings(const struct options *options, const char *file,
                    const struct warnings *warnings);
void print_hint(const struct options *options, const char *hint);
