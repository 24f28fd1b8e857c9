/*
 * The one table of commands and options. Parsing and --help are driven by it, and the man page's
 * option list and the completions are generated from --help.
 */
#pragma once

#include "cli/request.h"

enum status {
    STATUS_DONE = 0,
    STATUS_BREACHED = 1,
    STATUS_FAILED = 2,
};

enum command_id {
    COMMAND_MEMORY,
    COMMAND_SEGMENTS,
    COMMAND_FOLDED,
    COMMAND_RENDER,
    COMMAND_DIFF,
    COMMAND_COMPARE,
    COMMAND_STATS,
    COMMAND_TOP,
    COMMAND_TIMELINE,
    COMMAND_TRACE,
    COMMAND_OOM,
    COMMAND_LEAKS,
    COMMAND_REPORT,
    COMMAND_CHECK,
    COMMAND_PROFILE,
    COMMAND_CONVERT,
    COMMAND_WATCH,
    COMMAND_COUNT,
};

enum operands {
    TAKES_ONE,
    TAKES_TWO,
    TAKES_MANY,
    TAKES_PROCESS,
};

struct command {
    const char *name;
    const char *summary;
    const char *example;
    enum operands operands;
    unsigned formats; /* A bit for each enum format. The lowest is the default. */
    /** Reports its own errors. */
    enum status (*run)(struct request *request);
    /** For a command whose answer is a report. */
    struct error *(*answer)(const struct inquiry *inquiry, const struct question *question);
};

struct option {
    const char *name;
    const char *alias;      /* Another spelling, or NULL. */
    const char *value_name; /* NULL for a flag. Choices are joined by '|'. */
    const char *help;
    const char *section;   /* The heading in --help. */
    unsigned commands;     /* A bit for each enum command_id. */
    unsigned formats;      /* Those that it has an effect on; 0 for all. */
    unsigned diff_formats; /* The same for diff, whose pictures and tables differ; 0 if not. */
    bool alters_stacks;    /* So --compat refuses it. */
    const char *excludes;  /* The name of an option that it cannot go with, or NULL. */

    /** Stores `value`, which is NULL for a flag, in `field`. */
    struct error *(*store)(const struct option *option, const char *value, void *field);
    size_t offset; /* Of the field, in struct request. */
    double lowest, highest;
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

enum status run_memory(struct request *request);
enum status run_segments(struct request *request);
enum status run_view(struct request *request);
enum status run_render(struct request *request);
enum status run_report(struct request *request);
enum status run_top(struct request *request);
enum status run_timeline(struct request *request);
enum status run_diff(struct request *request);
enum status run_compare(struct request *request);
enum status run_stats(struct request *request);
enum status run_leaks(struct request *request);
enum status run_overview(struct request *request);
enum status run_check(struct request *request);
enum status run_profile(struct request *request);
enum status run_convert(struct request *request);
enum status run_watch(struct request *request);
