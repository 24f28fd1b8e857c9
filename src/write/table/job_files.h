/* How the files of a job are named in tables and sentences. */
#pragma once

#include "job/job_summary.h"
#include "write/table/report.h"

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

/** The JSON fields "file", "rank" and "step". */
void report_file_fields(struct report *report, const struct job_file *file);

/** Lists the first `most` unreadable files for people, and all of them as "unreadable" in JSON. */
void report_unread(struct report *report, const struct job_summary *job, size_t most);
