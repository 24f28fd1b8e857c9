/* What came of reading a job's files. */
#pragma once

#include "analyze/job/digest.h"
#include "write/report/report.h"

struct unread_file {
    const char *path;
    struct error *failure;
};

struct unread_files {
    VEC(struct unread_file) list;
};

void unread_files_deinit(struct unread_files *files);

/** A zeroed survey is empty. It borrows its paths. */
struct survey {
    struct digests digests;
    struct unread_files unread;
    const struct job_files *files;
    size_t directory_length; /* Of what all the paths begin with. */
};

void survey_deinit(struct survey *survey);

static inline bool survey_is_of_one(const struct survey *survey)
{
    return survey->digests.list.count + survey->unread.list.count == 1;
}

/** A path without the directory that all have in common. */
struct slice survey_short_name(const struct survey *survey, const char *path);

struct member_name {
    char text[sizeof(struct brief) + 100];
};

/** For a sentence: "rank 3 at step 10", or the file; and the device, if the file has several. */
struct member_name name_member(const struct survey *survey, struct member member);

/** Which of a table's columns are worth showing to people. */
struct survey_shape {
    bool has_ranks, has_steps, has_devices, has_ooms;
};

struct survey_shape survey_shape(const struct survey *survey);

/** A rank or a step. */
struct cell rank_or_step_cell(uint64_t number);

/** Lists the first `most` unreadable files for people, and all of them as "unreadable" in JSON. */
void report_unread(struct report *report, const struct survey *survey, size_t most);
