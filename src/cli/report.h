/* Messages on standard error. Each is one line, whatever bytes it quotes. */
#pragma once

#include "cli/table.h"

/** Prints and destroys `err`, if there is one, and returns the exit status. `file` may be NULL. */
enum status report_failure(const char *file, struct error *err);
/** Prints nothing under --quiet. */
void report_warnings(const struct request *request, const char *file,
                     const struct warnings *warnings);
void report_hint(const struct request *request, const char *hint);
