/* Joins what the series and the logs of a job say about leaks, site by site. */
#pragma once

#include "job/job_summary.h"
#include "job/series.h"

/** A site that grows, where it grows fastest: over a series if any shows it, else in a log. */
struct growing_site {
    const struct site *site;
    struct file_device file_device;
    const struct series *series; /* One of these two is NULL. */
    const struct leak *leak;
    double bytes_per_step, bytes_per_second;
    size_t rank_count; /* Of those that show it. Files without a rank count as one. */
};

static inline bool growing_site_is_sure(const struct growing_site *site)
{
    return !site->series || series_is_conclusive(site->series);
}

/** What a whole job says about leaks. It borrows the summaries. */
struct job_leaks {
    struct all_series series;
    VEC(struct growing_site) sites; /* The most likely first. */
    bool is_conclusive;             /* Some log or series is long enough to tell. */
};

enum series_rule {
    SERIES_BY_RANK,
    SERIES_OF_ALL,
    SERIES_NONE,
};

MUST_CHECK struct error *job_leaks_init(struct job_leaks *leaks, const struct job_summary *job,
                                        enum series_rule rule);
void job_leaks_deinit(struct job_leaks *leaks);
