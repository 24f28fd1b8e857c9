/* What the command line asks for. */
#pragma once

#include "analyze/merge.h"
#include "analyze/view.h"
#include "read/read.h"
#include "report/reports.h"
#include "write/graph.h"

enum format {
    FORMAT_SVG,
    FORMAT_FOLDED,
    FORMAT_TREE,
    FORMAT_TEXT,
    FORMAT_JSON,
    FORMAT_CSV,
    FORMAT_MARKDOWN,
    FORMAT_COUNT,
};

/** Strings are borrowed from argv. */
struct request {
    const struct command *command;
    VEC(const char *) files; /* "-" is standard input. */
    const char *output;      /* NULL is standard output. */
    const char *format_name;
    enum format format;
    bool is_format_guessed; /* Text, only because the output is a terminal. */
    bool quiet;
    bool wants_help;
    uint64_t given; /* A bit for each row of OPTIONS. */

    struct read_options read;
    VEC(const char *) rule_files;
    struct question question;
    struct view_options view;
    struct merge_options merge;
    struct graph_style style;
};

/** Reads the arguments that follow the command's name. Call request_deinit() even if this fails. */
MUST_CHECK struct error *request_parse(struct request *request, const struct command *command,
                                       char *const *arguments);
void request_deinit(struct request *request);
