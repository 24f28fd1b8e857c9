/*
 * The one table of commands and options. Parsing and --help are driven by it, and the man page's
 * option list and the completions are generated from --help.
 */
#pragma once

#include "cli/messages.h"
#include "cli/options/option.h"

enum command_id {
    COMMAND_MEMORY,
    COMMAND_SEGMENTS,
    COMMAND_FOLDED,
    COMMAND_RENDER,
    COMMAND_DIFF,
    COMMAND_COMPARE,
    COMMAND_STATS,
    COMMAND_TOP,
    COMMAND_ALLOCATIONS,
    COMMAND_BROWSE,
    COMMAND_TIMELINE,
    COMMAND_TRACE,
    COMMAND_OOM,
    COMMAND_WHATIF,
    COMMAND_LEAKS,
    COMMAND_REPORT,
    COMMAND_CHECK,
    COMMAND_PROFILE,
    COMMAND_CONVERT,
    COMMAND_WATCH,
    COMMAND_RECORD,
    COMMAND_COUNT,
};

enum operands {
    TAKES_ONE,
    TAKES_TWO,
    TAKES_MANY,
    TAKES_PROCESS,
    TAKES_COMMAND,
};

/** The help lists the commands under these. */
#define TOPICS(X)                                                                                  \
    X(TOPIC_RECORDING, "How do I get a snapshot?")                                                 \
    X(TOPIC_FAULTS, "What went wrong?")                                                            \
    X(TOPIC_CURES, "What do I change?")                                                            \
    X(TOPIC_HOLDERS, "What holds the memory?")                                                     \
    X(TOPIC_TIME, "What happened when?")                                                           \
    X(TOPIC_CHANGES, "Is this run better or worse?")                                               \
    X(TOPIC_TOOLS, "How do I work with other tools?")

enum topic {
    TOPICS(AS_ENUMERATOR) TOPIC_COUNT,
};

struct command {
    const char *name;
    const char *summary;
    const char *example;
    enum operands operands;
    unsigned formats; /* A bit for each enum format. The lowest is the default, but for a page. */
    enum topic topic;
};

extern const struct command COMMANDS[COMMAND_COUNT];
extern const struct option OPTIONS[];
extern const size_t OPTION_COUNT;
extern const char *const FORMAT_NAMES[FORMAT_COUNT];

/** Or NULL. */
const struct command *find_command(const char *name);

static inline bool option_applies(const struct option *option, const struct command *command)
{
    return option->commands & BIT(command - COMMANDS);
}
