/* Turns a command line into a options, and checks it. */
#pragma once

#include "cli/options/table.h"

/** Reads the arguments that follow the command's name. */
MUST_CHECK struct error *options_parse(struct options *options, const struct command *command,
                                       char *const *arguments);
/** The same for "memviz FILE...". */
MUST_CHECK struct error *options_parse_without_command(struct options *options,
                                                       char *const *arguments);

/** Refuses what the options of report have beyond those of oom. */
MUST_CHECK struct error *options_check_for_logs(const struct options *options);

/** The first of `arguments` that is neither an option nor its value; or NULL. */
const char *first_operand(char *const *arguments);
