#include "job/job_profile.h"

#include <stdio.h>

void job_profile_init(struct job_profile *job, bool is_picture, unsigned place_levels)
{
    *job = (struct job_profile){.is_picture = is_picture,
                                .place_levels = place_levels,
                                .sum.profile = &job->profile,
                                .sum_of_others.profile = &job->others};
}

/** Frees all but the result. */
static void drop_parts(struct job_profile *job)
{
    for (size_t i = 0; i < job->drawn.count; i++)
        profile_deinit(&job->drawn.items[i].profile);
    VEC_DEINIT(&job->drawn);
    profile_sum_deinit(&job->sum);
    profile_sum_deinit(&job->sum_of_others);
    profile_deinit(&job->others);
    job->sum = job->sum_of_others = (struct profile_sum){0};
    job->others = (struct profile){0};
}

void job_profile_deinit(struct job_profile *job)
{
    drop_parts(job);
    profile_deinit(&job->profile);
}

static uint64_t bytes_of(const struct profile *profile)
{
    uint64_t bytes = 0;
    for (size_t i = 0; i < profile->samples.count; i++)
        bytes += profile->samples.items[i].weight.whole;
    return bytes;
}

/** Of equal files, the last one goes. */
static struct error *move_smallest_to_others(struct job_profile *job)
{
    struct drawn_file *drawn = job->drawn.items;
    size_t smallest = 0;
    for (size_t i = 1; i < job->drawn.count; i++)
        smallest = drawn[i].bytes <= drawn[smallest].bytes ? i : smallest;

    CLEANUP(profile_deinit) struct profile profile = drawn[smallest].profile;
    memmove(drawn + smallest, drawn + smallest + 1,
            (--job->drawn.count - smallest) * sizeof(*drawn));
    job->other_count++;
    return profile_sum_add(&job->sum_of_others, &profile,
                           &(struct addend){.dropped_levels = job->place_levels});
}

struct error *job_profile_add(struct job_profile *job, const char *name, struct profile *profile)
{
    if (!job->is_picture)
        return profile_sum_add(&job->sum, profile, &(struct addend){.root = name});

    TRY(VEC_PUSH(&job->drawn, (struct drawn_file){name, bytes_of(profile), *profile}));
    *profile = (struct profile){0};
    return job->drawn.count > MOST_DRAWN_FILES ? move_smallest_to_others(job) : NULL;
}

struct error *job_profile_finish(struct job_profile *job)
{
    for (size_t i = 0; i < job->drawn.count; i++) {
        struct drawn_file *file = &job->drawn.items[i];
        TRY(profile_sum_add(&job->sum, &file->profile, &(struct addend){.root = file->name}));
        profile_deinit(&file->profile);
        file->profile = (struct profile){0};
    }

    if (job->other_count) {
        char name[64];
        snprintf(name, sizeof(name), "%.30s other file%s", count_format(job->other_count).text,
                 plural(job->other_count));
        TRY(profile_sum_add(&job->sum, &job->others, &(struct addend){.root = name}));
        job->profile.lacks_free_blocks = true;
    }
    drop_parts(job);
    return NULL;
}
