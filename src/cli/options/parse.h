/* Turns a command line into a options, and checks it. */
#pragma once

#include "cli/options/table.h"

/** Reads the arguments that follow the command's name. */
MUST_CHECK struct error *options_parse(struct options *options, const struct command *command,
                                       char *const *arguments);
