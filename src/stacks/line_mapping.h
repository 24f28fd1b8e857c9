/* Finds the lines of code that only moved between two commits. */
#pragma once

#include "base/intern.h"

/** A frame, with what may tell it from the other lines of its function. */
struct source_line {
    struct slice label; /* `file:line:function`, borrowed. Other labels are passed over. */
    uint64_t bytes;     /* Live at the moment, in all stacks that have it. */
    uint64_t callees;   /* A bit for each thing that it was seen to call; 0 if unknown. */
};

/** No two have the same label. */
struct source_lines {
    VEC(struct source_line) list;
};

/** The labels of the earlier side that have another in the later. Zeroed, nothing moved. */
struct line_mapping {
    struct intern_table from;
    VEC(struct slice) to;
    struct arena arena;
};

void line_mapping_deinit(struct line_mapping *mapping);

/** An earlier line that is gone, and whose number another has taken, gets a label of its own. */
MUST_CHECK struct error *map_lines(const struct source_lines *before,
                                   const struct source_lines *after, struct line_mapping *ret);

/** The later label of an earlier one. */
struct slice line_mapping_apply(const struct line_mapping *mapping, struct slice label);
