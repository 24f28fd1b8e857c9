/*
 * Reads many files on several threads. A worker boils each snapshot down, and the results are
 * gathered in the order of the files, so the output does not depend on the number of workers.
 */
#pragma once

#include "commands/context.h"
#include "model/baseline.h"

/** One file, from when a worker takes it up. A step uses the devices that it needs. */
struct reading {
    struct job_file file;
    struct error *failure;
    struct warnings warnings;
    struct snapshot snapshot;
    struct baseline saved_stats;

    struct study study;
    struct file_summary summary;
    struct profile profile;
    struct totals totals;
    bool is_end_of_log;
};

/** NULL is harmless. */
void reading_destroy(struct reading *reading);

struct batch {
    struct task *task;
    const struct job_files *files;
    enum read_depth depth;
    bool takes_saved_stats;
    bool keeps_snapshots; /* Otherwise a snapshot and its study end with work(). */
    bool needs_all;       /* Otherwise an unreadable file only spoils the exit status. */
    bool needs_none;      /* There is something to write even if no file can be read. */
    void *context;

    /** Runs beside other calls of itself. May be NULL. */
    struct error *(*work)(const struct batch *batch, struct reading *reading);
    /** Gets each good reading in order, and may keep it by setting `*reading` to NULL. */
    struct error *(*gather)(const struct batch *batch, struct reading **reading);
};

/**
 * Names the files that could not be read, and lists them in `ret`; it is an error if that is all of
 * them. Adds the others' warnings to the task's. Free `ret` even if this fails.
 */
MUST_CHECK struct error *run_batch(const struct batch *batch, struct unread_files *ret);

/** The length of the directory that all the files are in, with its last '/'. */
size_t common_directory_length(const struct job_files *files);
