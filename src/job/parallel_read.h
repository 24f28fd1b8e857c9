/*
 * Reads and analyses many files on several threads. The results are gathered in the order of the
 * files, so the output does not depend on the number of workers.
 */
#pragma once

#include "job/file_summary.h"
#include "read/read.h"

/** One file, from when a worker takes it up. */
struct loaded_file {
    struct job_file file;
    struct error *failure;
    struct warnings warnings; /* The analysis's notes too. Empty again when it is gathered. */
    struct snapshot snapshot;
    struct analysis analysis;
    struct baseline saved_stats;

    /* For work() to fill. */
    struct file_summary summary;
    struct profile profile;
    struct totals totals;
    bool is_end_of_log;
};

/** NULL is harmless. */
void loaded_file_destroy(struct loaded_file *file);

struct parallel_read {
    const struct job_files *files;
    const struct query *query;
    struct read_options read;
    size_t workers;     /* 0 for the default. */
    const char *output; /* The path of the command's output, which must not be read; or NULL. */
    bool takes_saved_stats;
    bool keeps_snapshots; /* Otherwise a snapshot and its analysis end with work(). */
    void *context;

    /** Runs beside other calls of itself. May be NULL. */
    struct error *(*work)(void *context, struct loaded_file *file);
    /** Gets each good file in order, and may keep it by setting `*file` to NULL. */
    struct error *(*gather)(void *context, struct loaded_file **file);
    /** Is told of each file that is done. May be NULL. */
    void (*progress)(size_t done, size_t count);
};

struct unread_file {
    const char *path;
    uint64_t rank;
    struct error *failure;
};

/** A warning, which stands for those of later files that differ from it only in figures. */
struct file_warning {
    struct error *warning;
    size_t first_file, last_file, more_files;
};

/** What became of the files. Zeroed, it is empty. */
struct read_outcome {
    VEC(struct unread_file) unread; /* With each named directory that has no snapshot. */
    VEC(struct file_warning) warnings;
    size_t read_count;
    const char *last_read;
    size_t skipped_count; /* Of files in a directory that are no snapshots. */
    const char *first_skipped;
    VEC(struct job_file) dumps;     /* Those that were read, and those that failed. */
    VEC(struct job_file) rank_logs; /* Among the skipped. */
};

void read_outcome_deinit(struct read_outcome *outcome);

/** A file that cannot be read is no error here: `ret` lists it. */
MUST_CHECK struct error *read_in_parallel(const struct parallel_read *read,
                                          struct read_outcome *ret);
