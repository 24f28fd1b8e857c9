/* Reads a job's files, or a baseline's, into summaries. */
#pragma once

#include "job/parallel_read.h"
#include "model/baseline.h"

/** A zeroed one is empty. */
struct surveying {
    struct job_summary job;

    /* With `keeps_worst`: the reading of the most telling file, whose summary is in the job. */
    struct reading *worst;
    size_t worst_index;
};

void surveying_deinit(struct surveying *surveying);

/** Surveys the request's files. */
MUST_CHECK struct error *job_job(struct task *task, const struct summary_options *options,
                                 bool keeps_worst, struct surveying *ret);

struct baseline_request {
    const char *path;
    const struct summary_options *options;
    bool keeps_worst; /* Of the files of this rank, if there are any. */
    uint64_t rank;
};

/** Adds to `baseline` the peaks of snapshots, which are surveyed, and of saved statistics. */
MUST_CHECK struct error *job_baseline(struct task *task, const struct baseline_request *request,
                                      struct baseline *baseline, struct surveying *ret);
