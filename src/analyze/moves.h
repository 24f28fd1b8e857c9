/* Finds the lines of code that only moved between two commits. */
#pragma once

#include "base/intern.h"

/** A frame, with what may tell it from the other lines of its function. */
struct landmark {
    struct slice label; /* `file:line:function`, borrowed. Other labels are passed over. */
    uint64_t bytes;     /* Live at the moment, in all stacks that have it. */
    uint64_t callees;   /* A bit for each thing that it was seen to call; 0 if unknown. */
};

/** No two have the same label. */
struct landmarks {
    VEC(struct landmark) list;
};

/** The labels of the earlier side that have another in the later. Zeroed, nothing moved. */
struct moves {
    struct intern_table from;
    VEC(struct slice) to;
    struct arena arena;
};

void moves_deinit(struct moves *moves);

/** An earlier line that is gone, and whose number another has taken, gets a label of its own. */
MUST_CHECK struct error *find_moves(const struct landmarks *before, const struct landmarks *after,
                                    struct moves *ret);

/** The later label of an earlier one. */
struct slice moves_apply(const struct moves *moves, struct slice label);
