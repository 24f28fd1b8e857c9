/* What came of reading a job's files. */
#pragma once

#include "job/file_summary.h"
#include "write/table/report.h"

struct unread_file {
    const char *path;
    struct error *failure;
};

struct unread_files {
    VEC(struct unread_file) list;
};

void unread_files_deinit(struct unread_files *files);

/** A zeroed job is empty. It borrows its paths. */
struct job_summary {
    struct file_summaries summaries;
    struct unread_files unread;
    const struct job_files *files;
    size_t directory_length; /* Of what all the paths begin with. */
};

void job_summary_deinit(struct job_summary *job);

static inline bool job_is_one_file(const struct job_summary *job)
{
    return job->summaries.list.count + job->unread.list.count == 1;
}

/** A path without the directory that all have in common. */
struct slice job_short_path(const struct job_summary *job, const char *path);

struct file_device_name {
    char text[sizeof(struct short_label) + 100];
};

/** For a sentence: "rank 3 at step 10", or the file; and the device, if the file has several. */
struct file_device_name name_file_device(const struct job_summary *job,
                                         struct file_device file_device);

/** Which of a table's columns are worth showing to people. */
struct job_shape {
    bool has_ranks, has_steps, has_devices, has_ooms;
};

struct job_shape job_shape(const struct job_summary *job);

/** A rank or a step. */
struct cell rank_or_step_cell(uint64_t number);

/** Lists the first `most` unreadable files for people, and all of them as "unreadable" in JSON. */
void report_unread(struct report *report, const struct job_summary *job, size_t most);
