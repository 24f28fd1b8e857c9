/* Writes what the out-of-memory messages of text logs tell. */
#pragma once

#include "commands/context.h"
#include "model/oom_log.h"

struct unread_log {
    const struct job_file *file;
    struct error failure;
};

/** The logs that could not be read to their end. */
struct unread_logs {
    VEC(struct unread_log) list;
};

MUST_CHECK struct error *write_messages(struct command_context *context, const struct oom_log *log,
                                        const struct unread_logs *unread);
