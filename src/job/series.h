/* The checkpoints of one rank and device over time, and the sites that grow throughout them. */
#pragma once

#include "job/file_summary.h"

enum {
    FEWEST_CHECKPOINTS = 3 /* Between two, a leak looks like warming up. */
};

struct site_growth {
    const struct site *site; /* In the last checkpoint. */
    uint64_t first_bytes;
};

struct series {
    VEC(struct file_device) points;  /* Two or more, oldest first. */
    VEC(struct site_growth) growing; /* The most growth first. */
    struct site_growth most_grown;   /* Steadily or not. Its site is NULL if none grew. */
    bool has_steps;                  /* Otherwise each checkpoint counts as one step. */
    uint64_t steps;                  /* From the first to the last, as is the next. */
    double seconds;                  /* 0 if unknown. */
};

struct all_series {
    VEC(struct series) list;
    struct arena arena; /* For the sites that grew. */
};

/** The ranks, UNNUMBERED too, that several files have. No others can have a series by rank. */
MUST_CHECK struct error *find_repeated_ranks(const struct job_files *files,
                                             struct intern_table *ret);

/**
 * `ret` borrows the summaries, which need SUMMARY_LEAKS. With `ignores_ranks`, all files are of one
 * rank.
 */
MUST_CHECK struct error *find_series(const struct file_summaries *summaries, bool ignores_ranks,
                                     struct all_series *ret);
void all_series_deinit(struct all_series *all);

static inline bool series_is_conclusive(const struct series *series)
{
    return series->points.count >= FEWEST_CHECKPOINTS;
}

static inline uint64_t series_allocated(const struct series *series, size_t point)
{
    return series->points.items[point].device->end.of[ALLOCATED];
}

static inline int64_t series_growth(const struct series *series)
{
    return change_between(series_allocated(series, 0),
                          series_allocated(series, series->points.count - 1));
}

static inline uint64_t site_growth_bytes(const struct site_growth *growth)
{
    return growth->site->bytes - growth->first_bytes;
}
