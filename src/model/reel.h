/* The weight of each stack at each of a few moments: many flame graphs in little room. */
#pragma once

#include "model/profile.h"

/** Start with `{.moment_count = n}`. */
struct reel {
    struct profile profile; /* Its samples play no part. */
    size_t moment_count;
    VEC(uint64_t) weights; /* By path, and within that by moment. */
};

/** The same memory with the user's frames, with Python's, and with the default ones. */
enum {
    REEL_COUNT = 3
};

static inline void reel_deinit(struct reel *reel)
{
    profile_deinit(&reel->profile);
    VEC_DEINIT(&reel->weights);
}

static inline size_t reel_path_count(const struct reel *reel)
{
    return reel->moment_count ? reel->weights.count / reel->moment_count : 0;
}

static inline const uint64_t *reel_weights(const struct reel *reel, size_t path)
{
    return reel->weights.items + path * reel->moment_count;
}

MUST_CHECK static inline struct error *reel_add(struct reel *reel, uint32_t path, size_t moment,
                                                uint64_t bytes)
{
    while (reel->weights.count < (path + (size_t)1) * reel->moment_count)
        TRY(VEC_PUSH(&reel->weights, 0));
    reel->weights.items[path * reel->moment_count + moment] += bytes;
    return NULL;
}
