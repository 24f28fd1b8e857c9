/* What the command line asks for. */
#pragma once

#include "analysis/flame/merge.h"
#include "analysis/memory_profile.h"
#include "analysis/whatif/whatif.h"
#include "read/read.h"
#include "watch/watcher.h"
#include "write/compress.h"
#include "write/flame/graph.h"

#define FORMATS(X)                                                                                 \
    X(FORMAT_SVG, "svg")                                                                           \
    X(FORMAT_FOLDED, "folded")                                                                     \
    X(FORMAT_TREE, "tree")                                                                         \
    X(FORMAT_SPEEDSCOPE, "speedscope")                                                             \
    X(FORMAT_PPROF, "pprof")                                                                       \
    X(FORMAT_TEXT, "text")                                                                         \
    X(FORMAT_JSON, "json")                                                                         \
    X(FORMAT_CSV, "csv")                                                                           \
    X(FORMAT_HTML, "html")                                                                         \
    X(FORMAT_MARKDOWN, "markdown")                                                                 \
    X(FORMAT_JUNIT, "junit")                                                                       \
    X(FORMAT_GITHUB, "github")                                                                     \
    X(FORMAT_MSGPACK, "msgpack")

enum format {
    FORMATS(AS_ENUMERATOR) FORMAT_COUNT,
};

enum {
    MAX_OPTIONS = 128
};

#define DEFAULT_MAX_ENTRIES 250000

enum recorded_stacks {
    RECORDS_PYTHON,
    RECORDS_ALL,
};

struct record_options {
    const char *folder; /* NULL for a new one. */
    enum recorded_stacks stacks;
    uint64_t max_entries;
    uint64_t steps; /* 0 for no such dumps, as is the next. */
    double every;   /* In seconds. */
};

/** Strings are borrowed from argv. */
struct options {
    const struct command *command;
    struct error *refusal;   /* Why the options will do only for a text log; or NULL. Owned. */
    VEC(const char *) files; /* "-" is standard input. */
    const char *output;      /* NULL is standard output. */
    const char *format_name;
    enum format format;
    enum compression compression; /* What the name of the output asks for. Only convert obeys. */
    bool is_format_guessed;       /* Text, only because the output is a terminal. */
    bool has_no_command; /* None was typed: `command` is report, but a text log goes to oom. */
    bool quiet;
    bool wants_help;
    bool given[MAX_OPTIONS]; /* By row of OPTIONS. */

    struct read_options read;
    uint64_t workers; /* 0 for the default. */
    VEC(const char *) rule_files;
    struct query query;
    enum view_kind view;
    struct merge_options merge;
    struct graph_style style;

    /* Each of the rest is for one command, or a few. */
    uint64_t row_count; /* 0 for the default, as are the next two. */
    uint64_t bucket_count;
    struct amount factor;
    uint64_t min_size;
    bool churn, map, by_event, keeps_lines, is_one_series, redacts;

    bool lists_all, lists_pins;
    uint64_t address;
    bool has_address;

    double older_than; /* In seconds. */
    bool has_older_than;

    bool has_weight;
    enum weight weight;

    struct whatif_options whatif;

    const char *salt; /* Or NULL. */

    struct limit limits[LIMIT_COUNT];
    const char *budget_file;
    const char *baseline;

    struct record_options record;

    struct watch_options watch;
    pid_t watched_pid;
    char *const *watched_command; /* What watch or record runs; or NULL. */
};

void options_deinit(struct options *options);

struct error *error_factor_too_large(void);

/** The rows that -n asks for, or else `usual`. */
static inline size_t rows_wanted(const struct options *options, size_t usual)
{
    return options->row_count ? (size_t)MIN(options->row_count, SIZE_MAX) : usual;
}
