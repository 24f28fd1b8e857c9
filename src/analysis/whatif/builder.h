/* What the files that make a workload share. It is private to this folder. */
#pragma once

#include "analysis/whatif/workload.h"

struct workload_builder {
    struct workload *workload;
    struct intern_table pools, queues;
    bool pools_expand;       /* Whether private ones are known to, in this version. */
    uint64_t capture_stream; /* That of a capture whose pool the log does not name; or 0. */
};

/* queues.c */

MUST_CHECK struct error *find_pool(struct workload_builder *builder, const uint64_t pool[2],
                                   uint32_t *ret);
MUST_CHECK struct error *find_queue(struct workload_builder *builder, const uint64_t pool[2],
                                    uint64_t stream, uint32_t *ret);

/* start_heap.c */

MUST_CHECK struct error *add_start_heap(struct workload_builder *builder, struct seeker *seeker);

/* calls.c */

MUST_CHECK struct error *add_calls(struct workload_builder *builder);
