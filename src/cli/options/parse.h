/* Turns a command line into a request, and checks it. */
#pragma once

#include "cli/options/table.h"

/** Reads the arguments that follow the command's name. Call request_deinit() even if this fails. */
MUST_CHECK struct error *request_parse(struct request *request, const struct command *command,
                                       char *const *arguments);
