/* oom for text logs: which files count as such, and reading them. */
#pragma once

#include "commands/context.h"

/**
 * If the command's files are text logs, writes the whole result. Otherwise `ret` is false, and the
 * files can still be read as snapshots.
 */
MUST_CHECK struct error *explain_text_logs(struct command_context *context, bool *ret);
