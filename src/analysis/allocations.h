/* Lists of single allocations: those of a moment, of a log, at an address, or that pin segments. */
#pragma once

#include "analysis/heap_view.h"

/** It borrows from the analysis. Its names are the analysis's, by site. */
struct allocation_row {
    const struct replay *replay;
    const struct spans *spans;
    const struct allocation *allocation;
    uint64_t size;
    uint32_t site, via, freed_site; /* The last two are NO_INDEX if unknown. */

    /* Only in a list of pins. */
    const struct segment *segment;
    uint64_t pinned;
};

/** Start with `min_size` and `most`. */
struct allocation_list {
    uint64_t min_size;
    size_t most;

    VEC(struct allocation_row) rows;
    uint64_t count, bytes;    /* Of all that the query selects, however many rows are kept. */
    struct heap_view view;    /* Not for a list of a log. */
    struct event_range range; /* Only for that. */
    const struct owner_names *names;
};

static inline void allocation_list_deinit(struct allocation_list *list)
{
    VEC_DEINIT(&list->rows);
}

/** At the query's moment, largest first. */
MUST_CHECK struct error *list_live_allocations(struct analysis *analysis,
                                               struct allocation_list *list);
/** Those that are live at any time in the query's range: in order, or if cut short, largest first.
 */
MUST_CHECK struct error *list_logged_allocations(struct analysis *analysis,
                                                 struct allocation_list *list);
/** At the query's moment, by the free memory that they keep from the driver, which `bytes` sums. */
MUST_CHECK struct error *list_pinning_allocations(struct analysis *analysis,
                                                  struct allocation_list *list);
/** The first list, or the last, of a `view` that the caller has set. It adds no notes. */
MUST_CHECK struct error *list_allocations_of_view(struct analysis *analysis, bool lists_pins,
                                                  struct allocation_list *list);
/** The row of one allocation, whatever the query selects. */
MUST_CHECK struct error *find_allocation_row(struct analysis *analysis, const struct replay *replay,
                                             const struct allocation *allocation,
                                             struct allocation_row *ret);

/** What is at and around an address at the query's moment. */
struct address_place {
    uint64_t address;
    const struct block *block; /* Live or free; NULL if no segment has the address. */
    /* The live block that has it, and the nearest others. Their `allocation` is NULL if there is
     * none. */
    struct allocation_row holder, below, above;
};

/** All that ever held `place->address`, in order; if cut short, the last ones. Fills `place`. */
MUST_CHECK struct error *list_allocations_at(struct analysis *analysis, struct address_place *place,
                                             struct allocation_list *list);

/** From an address outside it to its start, or to the end of what was requested. */
uint64_t distance_to_tensor(const struct allocation_row *row, uint64_t address);

/** Whether the log has the event at which it was made, and the one at which it was freed. */
static inline bool row_is_made_in_log(const struct allocation_row *row)
{
    return row->allocation->is_logged;
}

static inline bool row_is_freed_in_log(const struct allocation_row *row)
{
    return row->allocation->released > LOG_START &&
           row->allocation->released < row->replay->event_count;
}
