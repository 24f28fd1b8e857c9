/* The limits that `check` holds a job to, and the earlier run that growth is measured from. */
#pragma once

#include "base/number.h"
#include "base/vec.h"
#include "model/sites.h"

#define LIMITS(X)                                                                                  \
    X(LIMIT_PEAK, "max-peak")                                                                      \
    X(LIMIT_PEAK_RESERVED, "max-peak-reserved")                                                    \
    X(LIMIT_ALLOCATED, "max-allocated")                                                            \
    X(LIMIT_RESERVED, "max-reserved")                                                              \
    X(LIMIT_FRAGMENTATION, "max-fragmentation")                                                    \
    X(LIMIT_GROWTH, "max-growth")                                                                  \
    X(LIMIT_OOM, "no-oom")                                                                         \
    X(LIMIT_LEAKS, "no-leaks")

enum limit_kind {
    LIMITS(AS_ENUMERATOR) LIMIT_COUNT,
};

struct limit {
    bool is_set;
    bool is_share;
    struct amount value; /* Bytes, or a share in which 1 is 100%. */
};

/** A zeroed budget has no limits. */
struct budget {
    struct limit limits[LIMIT_COUNT];
    char *baseline; /* A path, which the budget owns; or NULL. */
};

const char *limit_name(enum limit_kind kind);
/** LIMIT_COUNT if there is none of that name. '_' may stand for '-'. */
enum limit_kind limit_from_name(const char *name);

static inline bool limit_takes_value(enum limit_kind kind)
{
    return kind < LIMIT_OOM;
}

/** `text` plays no part if the limit takes no value. */
bool limit_parse(enum limit_kind kind, const char *text, struct limit *ret);
/** What limit_parse() accepts, such as "a size such as 70GiB". */
const char *limit_form(enum limit_kind kind);
