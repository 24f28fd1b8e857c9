/* A profile for other viewers: bytes and blocks, with each frame's file, line and function apart.
 */
#pragma once

#include "base/output.h"
#include "model/profile.h"

MUST_CHECK struct error *write_speedscope(struct output *out, const struct profile *profile,
                                          const char *title);
/** A gzipped profile.proto. */
MUST_CHECK struct error *write_pprof(struct output *out, const struct profile *profile,
                                     const char *title);

/* For the two writers. */

/** A label that is no frame is a function without a file. */
static inline struct frame exported_frame(const struct profile *profile, uint32_t text)
{
    struct frame frame = {.filename = slice_of(""), .name = intern_key(&profile->texts, text)};
    profile_place(profile, text, &frame);
    return frame;
}

static inline bool is_exported(const struct sample *sample)
{
    return !sample->is_negative && sample->weight.whole;
}
