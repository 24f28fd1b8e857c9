/* The folder that a job's snapshots go to, and which of its files are of this run. */
#pragma once

#include "base/intern.h"
#include "model/job_file.h"

struct snapshot_folder {
    const char *path; /* Borrowed, or `new_name`. */
    char new_name[64];
    struct intern_table earlier_paths; /* What it held before the run. */
};

/** Creates the folder and its parents if they are missing. With no `path`, it makes a new one. */
MUST_CHECK struct error *snapshot_folder_init(struct snapshot_folder *folder, const char *path);
/** Removes a folder with a new name if it is still empty. */
void snapshot_folder_deinit(struct snapshot_folder *folder);

struct new_snapshots {
    struct job_files files; /* Also those of other hosts that share the folder. */
    size_t earlier_count;   /* Of recorded files that are left out. */
    bool fill_folder;       /* It holds nothing else. */
    bool may_grow;          /* It has the hook of a run that is not over. */
};

void new_snapshots_deinit(struct new_snapshots *snapshots);
MUST_CHECK struct error *find_new_snapshots(const struct snapshot_folder *folder,
                                            struct new_snapshots *ret);
