/* What the command line asks for. */
#pragma once

#include "analysis/flame/merge.h"
#include "analysis/memory_profile.h"
#include "read/read.h"
#include "report/reports.h"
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
    MAX_OPTIONS = 96
};

/** Strings are borrowed from argv. */
struct options {
    const struct command *command;
    VEC(const char *) files; /* "-" is standard input. */
    const char *output;      /* NULL is standard output. */
    const char *format_name;
    enum format format;
    enum compression compression; /* What the name of the output asks for. Only convert obeys. */
    bool is_format_guessed;       /* Text, only because the output is a terminal. */
    bool quiet;
    bool wants_help;
    bool given[MAX_OPTIONS]; /* By row of OPTIONS. */

    struct read_options read;
    uint64_t workers; /* 0 for the default. */
    VEC(const char *) rule_files;
    struct question question;
    struct view_options view;
    struct merge_options merge;
    struct graph_style style;

    struct amount factor; /* 0 for none. */

    enum weight weight;
    bool has_weight;

    struct limit limits[LIMIT_COUNT];
    const char *budget_file;
    const char *baseline;

    struct watch_options watch;
    pid_t watched_pid;
    char *const *watched_command; /* Or NULL. */
};

void options_deinit(struct options *options);

/** The scene that a flame graph is of. */
struct scene_options request_scene(const struct options *options);
