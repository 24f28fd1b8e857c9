/* What the user has chosen, and the analysis's answers to that. */
#pragma once

#include "analysis/allocations.h"
#include "commands/browse/frame_cursor.h"
#include "commands/browse/time_axis.h"
#include "model/sites.h"
#include "write/flame/graph.h"

/** What is below the timeline. Folded text has only the first two. */
#define PANES(X)                                                                                   \
    X(PANE_FLAME, "Flame graph")                                                                   \
    X(PANE_TREE, "Tree")                                                                           \
    X(PANE_TOP, "Top")                                                                             \
    X(PANE_ALLOCATIONS, "Allocations")                                                             \
    X(PANE_PINS, "Pins")

enum pane {
    PANES(AS_ENUMERATOR) PANE_COUNT,
};

/** Text that covers the pane until it is closed. */
enum page {
    PAGE_NONE,
    PAGE_HELP,
    PAGE_ALLOCATION,
    PAGE_EVENT,
};

enum prompt {
    PROMPT_NONE,
    PROMPT_SEARCH,
    PROMPT_MOMENT,
    PROMPT_SAVE,
    PROMPT_REPLACE, /* Yes or no, for the file that `typed` names. */
};

enum {
    TYPED_SIZE = 1024
};

struct table_cursor {
    size_t selected;
    const struct allocation *followed; /* It is selected at any moment that has it; or NULL. */
};

struct browser {
    /* Borrowed. For folded text the analysis is NULL, and so are `device` and `axis`. */
    const char *file;
    const struct warnings *notes;
    const struct graph_style *style;
    struct analysis *analysis;

    struct analysed_device *device;
    struct time_axis *axes, *axis; /* By device, and that of `device`. */

    enum pane pane;
    enum page page;
    enum frame_choice frames;
    enum dimension grouping;
    bool is_on_timeline; /* The arrows then move its cursor. */
    bool shows_bytes;
    bool is_done;
    struct table_cursor tables[PANE_COUNT];
    uint32_t only_owner; /* The allocations are those of this name in `grouping`; or NO_INDEX. */
    struct allocation_row opened; /* Of PAGE_ALLOCATION. Its segment is `opened_segment` or NULL. */
    struct segment opened_segment;
    uint64_t opened_segment_size;

    enum prompt prompt;
    char typed[TYPED_SIZE];
    char message[ERROR_MESSAGE_SIZE]; /* Shown until the next key. */
    char searched[TYPED_SIZE];
    struct patterns search;
    struct match_place {
        size_t number, count;
    } match; /* Which match the last key selected, counting from 1; or 0. */

    /* Drawing keeps these within what there is to show. */
    size_t first_rows[PANE_COUNT], first_page_row;
    int pane_rows;

    /* The answers. browser_update() gets those that the pane needs. */
    struct question {
        const struct analysed_device *device;
        int32_t event;
        enum pane pane;
        enum frame_choice frames;
        enum dimension grouping;
        uint32_t only_owner;
    } answered, in_graph;
    struct heap_view view;
    struct profile profile;
    bool has_kinds;
    struct frame_cursor graph;
    struct arena arena;
    struct sites sites;
    struct allocation_list allocations;
    struct warnings moment_notes;
};

/**
 * Both begin with a browser that has its `file`, `notes` and `style`. The first starts at the
 * device that `selection` names, and at the query's `from`. The second needs the `profile`.
 */
MUST_CHECK struct error *browser_init(struct browser *browser, struct analysis *analysis,
                                      const struct selection *selection);
MUST_CHECK struct error *browser_init_folded(struct browser *browser);
void browser_deinit(struct browser *browser);

/** Asks the analysis again if the choices have changed. */
MUST_CHECK struct error *browser_update(struct browser *browser);
/** Makes `profile` and `graph` those of the moment, whatever the pane. */
MUST_CHECK struct error *browser_update_graph(struct browser *browser);

void browser_choose_device(struct browser *browser, size_t index);
/** `row` must be in the pane's table. */
void browser_select_row(struct browser *browser, size_t row);
PRINTF_LIKE(2) void browser_say(struct browser *browser, const char *format, ...);
/** Shows and destroys an error that the user can mend, and passes on any other. */
MUST_CHECK struct error *browser_say_error(struct browser *browser, struct error *err);

static inline bool browser_has_timeline(const struct browser *browser)
{
    return browser->device && browser->device->replay.event_count;
}

static inline bool pane_is_table(enum pane pane)
{
    return pane >= PANE_TOP;
}

/** The panes before this one are those that the file has. */
enum pane browser_pane_count(const struct browser *browser);
size_t browser_row_count(const struct browser *browser);
/** The allocation that is open or selected, or NULL. */
const struct allocation_row *browser_allocation(const struct browser *browser);

/** What both the screen and a saved picture say of the graph. */
struct graph browser_caption(const struct browser *browser);
/** A size, or its exact bytes if those were asked for. */
struct number_text browser_size(const struct browser *browser, uint64_t bytes);
/** The same for the weight of a frame. */
struct number_text browser_weight(const struct browser *browser, struct amount weight);
