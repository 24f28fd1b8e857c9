/* A profile for other viewers: all measures, with each frame's file, line and function apart. */
#pragma once

#include "base/output.h"
#include "model/profile.h"

MUST_CHECK struct error *write_speedscope(struct output *out, const struct profile *profile,
                                          const char *title);
/** A gzipped profile.proto. */
MUST_CHECK struct error *write_pprof(struct output *out, const struct profile *profile,
                                     const char *title);

/* For the two writers. */

/** A label that is not a frame becomes a function without a file. */
static inline struct frame exported_frame(const struct profile *profile, uint32_t text)
{
    struct frame frame = {.filename = slice_of(""), .name = intern_key(&profile->texts, text)};
    profile_place(profile, text, &frame);
    return frame;
}

static inline struct measures exported_measures(const struct profile *profile)
{
    static const struct measure MEMORY[] = {{"inuse_objects", "count"}, {"inuse_space", "bytes"}};
    return profile->measures.list ? profile->measures
                                  : (struct measures){MEMORY, COUNT_OF(MEMORY), .main = 1};
}

static inline uint64_t exported_value(const struct profile *profile, size_t index, size_t measure)
{
    const struct sample *sample = &profile->samples.items[index];
    if (profile->measures.list)
        return profile->measures.values.items[index * profile->measures.count + measure];
    return sample->is_negative ? 0 : measure ? sample->weight.whole : sample->count;
}
