/*
 * Tells a job's failed dumps from the other files of its directories. Neither can be read as a
 * snapshot, so their names decide, beside the names of the snapshots that were read.
 */
#pragma once

#include "base/intern.h"
#include "model/job_file.h"

/** What is known of the names in a job's directories. Zeroed, it is empty. */
struct dump_names {
    struct intern_table keys;
};

void dump_names_deinit(struct dump_names *names);

/** Whether the name ends in .pickle or .pkl, perhaps with .gz or .zst. */
bool is_named_like_pickle(const char *path);
/** Whether the name alone suggests a dump: that of a pickle, or of a rank's memory snapshot. */
bool is_named_like_dump(const struct job_file *file);
/** Whether it is named like the log of one rank, such as "rank3.log". */
bool is_named_like_rank_log(const struct job_file *file);

enum file_role {
    ROLE_FAILED_DUMP,
    ROLE_OTHER_FILE,
    ROLE_UNDECIDED, /* It depends on the job's other files. */
};

/** What a file is that failed with `failure`, as far as that and its own name tell. */
enum file_role role_of_unread_file(const struct job_file *file, const struct error *failure);

/* Add every snapshot first, then every undecided file, and then ask about each of the latter. */
MUST_CHECK struct error *dump_names_add_snapshot(struct dump_names *names,
                                                 const struct job_file *file);
MUST_CHECK struct error *dump_names_add_undecided(struct dump_names *names,
                                                  const struct job_file *file);
MUST_CHECK struct error *is_failed_dump(const struct dump_names *names, const struct job_file *file,
                                        bool *ret);
