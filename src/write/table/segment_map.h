/* Draws how each segment is filled. */
#pragma once

#include "model/heap.h"
#include "write/table/report.h"

/** Begins the table, which is the main one. */
void begin_segment_map(struct report *report);
void add_to_segment_map(struct report *report, const struct heap *heap, int32_t device,
                        const char *path);
void end_segment_map(struct report *report);
