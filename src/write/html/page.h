/*
 * The parts of the HTML report that are not sentences and tables. The script in script/ makes the
 * explorer and the flame graphs, and works the switches.
 */
#pragma once

#include "base/output.h"
#include "model/flame_graph.h"
#include "model/heap.h"
#include "model/timeline.h"

struct page_link {
    const char *id, *title;
};

struct page_head {
    const char *title, *subtitle;
    const struct page_link *links;
    size_t link_count;
    const int32_t *devices; /* A switch shows the panels of one at a time, at first the first. */
    size_t device_count;
};

void page_open(struct output *out, const struct page_head *head);
void page_close(struct output *out);

struct tile {
    const char *label;
    struct number_text value; /* It may be the result of size_in_prose(). */
    const char *note;
    bool is_alarming;
};

void page_tiles(struct output *out, const struct tile *tiles, size_t count);

void page_open_panel(struct output *out, int32_t device, bool is_shown);
void page_close_panel(struct output *out);

/** The timeline stays in view while the sections between these two scroll. */
void page_open_explorer(struct output *out);
void page_close_explorer(struct output *out);

/** An element that the script fills. Without scripts, it says that `what` needs them, unless NULL.
 */
void page_script_part(struct output *out, const char *css_class, const char *what);

/** The picture for readers without scripts. */
void page_timeline(struct output *out, const struct timeline *timeline);

/** An element with the id "data-NAME". */
MUST_CHECK struct error *page_add_flame_data(struct output *out, const char *name,
                                             const struct flame_graph *flame);

struct page_bar {
    const char *name;
    uint64_t bytes;
    bool is_alarming;
};

/** A column for each, from left to right. */
void page_bars(struct output *out, const char *meaning, const struct page_bar *bars, size_t count);

/* The files beside this one, which the build embeds. */
extern const char PAGE_CSS[], PAGE_JS[];
