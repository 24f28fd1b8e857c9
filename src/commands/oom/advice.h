/* What to try, ranked by the memory that each line gains. */
#pragma once

#include "base/common.h"
#include "write/table/report.h"

#define ADVICE_KINDS(X)                                                                            \
    X(ADVICE_LEAK, "leak")                                                                         \
    X(ADVICE_GROWTH, "growth")                                                                     \
    X(ADVICE_SETTING, "setting")                                                                   \
    X(ADVICE_BATCH, "batch")                                                                       \
    X(ADVICE_CHECKPOINTING, "checkpointing")                                                       \
    X(ADVICE_NO_GRAD, "no_grad")                                                                   \
    X(ADVICE_STALE, "stale")                                                                       \
    X(ADVICE_OPTIMIZER, "optimizer")                                                               \
    X(ADVICE_WEIGHTS, "weights")                                                                   \
    X(ADVICE_BALANCE, "balance")                                                                   \
    X(ADVICE_REQUEST, "request")                                                                   \
    X(ADVICE_SITE, "site")                                                                         \
    X(ADVICE_LAYOUT, "layout")                                                                     \
    X(ADVICE_STREAMS, "streams")                                                                   \
    X(ADVICE_POOLS, "pools")                                                                       \
    X(ADVICE_LIMIT, "limit")

enum advice_kind {
    ADVICE_KINDS(AS_ENUMERATOR)
};

enum {
    MAX_ADVICE = 5,
    MAX_REMARKS = 4,
    LONGEST_ADVICE = 900,
};

struct advice_line {
    enum advice_kind kind;
    uint64_t bytes;
    char text[LONGEST_ADVICE]; /* Prose. */
};

/** Zeroed advice is empty. */
struct advice {
    struct advice_line lines[MAX_ADVICE]; /* A leak first, and then the most bytes. */
    size_t count;
    struct sentence command; /* To paste, for the line of ADVICE_SETTING. */

    char remarks[MAX_REMARKS][LONGEST_ADVICE]; /* What has no figure, but must be said. */
    size_t remark_count;
};

/** A line without bytes is left out, as are the least if there are too many. */
PRINTF_LIKE(4)
void advise(struct advice *advice, enum advice_kind kind, uint64_t bytes, const char *format, ...);
PRINTF_LIKE(2) void remark(struct advice *advice, const char *format, ...);

/** For people, the first `most` lines and the remarks. JSON gets all. */
void report_advice(struct report *report, const struct advice *advice, size_t most);
