/* Lets a command that reads single files take the folder that `record` wrote. */
#pragma once

#include "base/arena.h"

/**
 * If `*path` is a folder with one recorded snapshot, replaces it with that file's path, which lives
 * in `paths`. If it has several, the error names the one that is most likely meant.
 */
MUST_CHECK struct error *choose_recorded_file(const char **path, struct arena *paths);
