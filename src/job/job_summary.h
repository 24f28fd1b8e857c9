/* What is kept of a job's files. */
#pragma once

#include "job/parallel_read.h"

/** A zeroed job is empty. It borrows its paths. */
struct job_summary {
    struct file_summaries summaries;
    struct read_outcome outcome;
    struct warnings missing_ranks; /* A note on each gap. */
    const struct job_files *files;
    size_t directory_length; /* Of what all the paths begin with. */

    /* If one file is kept whole: its snapshot and analysis, and the index of its summary. */
    struct loaded_file *kept_file;
    size_t kept_index;
};

static inline void job_summary_deinit(struct job_summary *job)
{
    file_summaries_deinit(&job->summaries);
    read_outcome_deinit(&job->outcome);
    warnings_deinit(&job->missing_ranks);
    loaded_file_destroy(job->kept_file);
}

static inline bool job_is_one_file(const struct job_summary *job)
{
    return job->summaries.list.count + job->outcome.unread.count == 1;
}
