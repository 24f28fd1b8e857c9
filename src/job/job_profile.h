/* One profile of all the files of a job, with a level for each file. */
#pragma once

#include "analysis/profile_sum.h"

enum {
    MOST_DRAWN_FILES = 64
};

struct drawn_file {
    const char *name;
    uint64_t bytes;
    struct profile profile;
};

/**
 * In a picture, only the largest files keep their level. The others are added up as they come, so
 * neither the picture nor the memory grows with their number. It points into itself.
 */
struct job_profile {
    struct profile profile; /* Whole after job_profile_finish(). */
    size_t other_count;

    /* The rest is private. */
    bool is_picture;
    unsigned place_levels;
    struct profile_sum sum, sum_of_others;
    struct profile others;
    VEC(struct drawn_file) drawn; /* In order of arrival. */
};

/** `place_levels` has a bit for each level that means nothing outside its own file. */
void job_profile_init(struct job_profile *job, bool is_picture, unsigned place_levels);
void job_profile_deinit(struct job_profile *job);

/** Borrows `name`. It may take `profile` over, and then leaves it empty. */
MUST_CHECK struct error *job_profile_add(struct job_profile *job, const char *name,
                                         struct profile *profile);
MUST_CHECK struct error *job_profile_finish(struct job_profile *job);
