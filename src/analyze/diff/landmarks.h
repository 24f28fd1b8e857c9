/* Gathers the landmarks of a snapshot: every frame of every stack, whether it is live or not. */
#pragma once

#include "analyze/moves.h"
#include "analyze/scene.h"
#include "analyze/stack_filter.h"

struct terrain {
    struct landmarks landmarks;
    struct profile labels;
};

/** Call terrain_deinit() even if this fails. */
MUST_CHECK struct error *terrain_init(struct terrain *terrain, const struct stack_table *stacks,
                                      const struct scene *scene,
                                      const struct stack_options *options);
void terrain_deinit(struct terrain *terrain);
