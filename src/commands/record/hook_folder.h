/*
 * The hidden folder that holds the Python hook while a job runs. It lies among the snapshots, so
 * that every host that can write those can load it.
 */
#pragma once

#include "cli/options/options.h"

#include <limits.h>

#define HOOK_FOLDER_PREFIX ".memviz-hook-"

struct hook_folder {
    char path[PATH_MAX]; /* Absolute. Empty while there is no folder. */
};

/** Writes the hook into a new folder in `parent`, and puts that first in PYTHONPATH. */
MUST_CHECK struct error *hook_folder_init(struct hook_folder *folder, const char *parent,
                                          const struct options *options);
/** Removes the folder and all that it holds. */
void hook_folder_deinit(struct hook_folder *folder);
/** Leaves the folder for good, to processes that outlive memviz. */
void hook_folder_abandon(struct hook_folder *folder);

struct hook_path {
    char text[PATH_MAX + 2 * NAME_MAX];
};

struct hook_path hook_path_of(const struct hook_folder *folder, const char *name);
