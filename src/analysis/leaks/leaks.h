/* Finds the sites whose live memory keeps growing from step to step, or is simply old. */
#pragma once

#include "analysis/analysis.h"
#include "analysis/leaks/periods.h"

struct suspect {
    const struct replay *replay;
    uint32_t site;  /* One of the analysis's names of sites. */
    uint32_t stack; /* The one of its stacks that holds the most. */
    uint64_t stack_bytes;
    uint64_t bytes, count;
    int32_t oldest; /* The birth of its oldest live block. */
    double bytes_per_step;
    double bytes_per_second; /* 0 if the log has no times. */
};

struct suspects {
    VEC(struct suspect) list;
};

/** Each adds the suspects of one device. This one needs its categories. */
MUST_CHECK struct error *find_leaks(struct analysis *analysis, const struct loop_periods *loops,
                                    struct suspects *suspects);
/** The log must have times. Memory older than the log counts as being just as old as the log. */
MUST_CHECK struct error *find_old_memory(struct analysis *analysis, const struct replay *replay,
                                         double seconds, struct suspects *suspects);

/** The fastest growth first, and then the most bytes. */
void suspects_sort(struct suspects *suspects);
