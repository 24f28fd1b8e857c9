/* One of the files that a job left, with what its name says about it. */
#pragma once

#include "base/arena.h"
#include "base/vec.h"

/** A rank or a step that the name does not give. It sorts after all others. */
#define UNNUMBERED UINT64_MAX

/** Why `memviz record` wrote a file. */
enum occasion {
    NOT_RECORDED,
    ON_STEP,    /* Every rank has a dump at this step. */
    ON_REQUEST, /* By the clock or a signal, so each rank may be at another step. */
    ON_EVENT,   /* An OOM or the end of the process, which is no checkpoint of a series. */
};

struct job_file {
    const char *path; /* "-" is standard input. */
    size_t found_in;  /* 0 if it was named; else its directory's number, counting from 1. */
    uint64_t rank;
    uint64_t step;
    enum occasion occasion;
    struct slice process; /* The start of a recorded file's path, to its pid. Else empty. */
};

/** Only the names of recorded files can show it. */
static inline bool is_same_process(const struct job_file *a, const struct job_file *b)
{
    return a->process.length && slice_compare(a->process, b->process) == 0;
}

struct job_files {
    VEC(struct job_file) list;
    VEC(const char *) directories;      /* Those that were named. */
    VEC(const char *) unfollowed_links; /* To directories outside the one that was searched. */
    struct arena paths;
};

static inline void job_files_deinit(struct job_files *files)
{
    VEC_DEINIT(&files->list);
    VEC_DEINIT(&files->directories);
    VEC_DEINIT(&files->unfollowed_links);
    arena_deinit(&files->paths);
}

/** The length of the directory that all the files are in, with its last '/'. */
size_t common_directory_length(const struct job_files *files);

/** `path` may be NULL. */
static inline bool is_standard_input(const char *path)
{
    return path && strcmp(path, "-") == 0;
}

/** How messages and reports name a file. */
static inline const char *file_name(const char *path)
{
    return is_standard_input(path) ? "standard input" : path;
}

/** Orders as people count: "step9" comes before "step10". */
int compare_naturally(const char *a, const char *b);
/** Orders paths with each of their numbers taken as equal to any other. */
int compare_without_numbers(const char *a, const char *b);
/** The same, but all the recorded files of a directory are equal, whatever their hosts and reasons.
 */
int compare_kinds_of_file(const struct job_file *a, const struct job_file *b);
