/* Turns the files and directories of a command line into a job's files, in order. */
#pragma once

#include "model/job_file.h"

/**
 * Directories are searched recursively, without hidden entries and without following links to
 * other directories; `ret` tells of the links that lead out of the search. Paths that differ only
 * in their numbers are put in order of step, rank and number; the others stay as they were given.
 */
MUST_CHECK struct error *list_files(const char *const *paths, size_t count, struct job_files *ret);

/** Reads the rank and the step from the names that frameworks and `record` give their dumps. */
struct job_file job_file_named(const char *path);
/** Why `record` wrote the file, such as "oom", by its name. Empty for any other name. */
struct slice reason_in_name(const char *path);
