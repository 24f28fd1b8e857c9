/* Finds the line that calls a model's layers, by the activations that each call keeps. */
#pragma once

#include "analysis/heap_view.h"

/** It is zeroed if no layers keep anything. */
struct layer_calls {
    struct slice line;
    uint64_t count;
    uint64_t each; /* What a call keeps: the median. */
    uint64_t total;
    uint64_t failed_call; /* At an OOM within one of them: which, counting from 1. Else 0. */
};

/** `view` is of the device of `spans`, which needs its categories. The arena gets the text. */
MUST_CHECK struct error *find_layer_calls(struct analysis *analysis, const struct spans *spans,
                                          const struct heap_view *view, struct arena *arena,
                                          struct layer_calls *ret);
