/* The help texts, made from the table of commands and options. */
#pragma once

#include "cli/options/table.h"

void write_usage(struct output *out);
void write_command_help(struct output *out, const struct command *command);
