/* Which format to write. */
#pragma once

#include "cli/values.h"
#include "write/compress.h"

/** Sets the request's format: from --format, else the -o extension, else where the output goes. */
MUST_CHECK struct error *choose_format(struct request *request);

/** "svg|folded|tree" */
struct choice_list formats_of(const struct command *command);

/** What the name of convert's output asks for. `path` may be NULL. */
enum compression compression_for_path(const char *path);
