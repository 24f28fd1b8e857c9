/*
 * The parts of the HTML report that are not sentences and tables. Only the flame graphs and
 * the switches need page.js.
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
};

void page_open(struct output *out, const struct page_head *head);
void page_close(struct output *out);

struct tile {
    const char *label;
    struct number_text value;
    const char *note;
    bool is_alarming;
};

void page_tiles(struct output *out, const struct tile *tiles, size_t count);

/** Buttons that show one device's panels at a time. The first is chosen. */
void page_device_switch(struct output *out, const int32_t *devices, size_t count);
void page_open_panel(struct output *out, int32_t device, bool is_shown);
void page_close_panel(struct output *out);

/** A moment that the flame graphs can show. */
struct page_moment {
    double position; /* Along the timeline, from 0 to 1. */
    char name[160];
};

/** Clicking it shows the nearest moment in the flame graph that follows it, and has that data. */
void page_timeline(struct output *out, const struct timeline *timeline, const char *data_name);

enum flame_role {
    FLAME_FIXED,
    FLAME_FOLLOWS_TIMELINE,
    FLAME_DIFFERENCE,
};

/** Where the script draws a moment of the data with that name. */
void page_flame_graph(struct output *out, const char *data_name, enum flame_role role,
                      size_t moment);

/** `moments` has one for each of the profile's, or is NULL for a differential graph. */
MUST_CHECK struct error *page_add_flame_data(struct output *out, const char *name,
                                             const struct flame_graph *flame,
                                             const struct page_moment *moments);

/** One device's segments to scale, with blocks coloured by category. */
void page_layout(struct output *out, const struct heap *heap, int32_t device, size_t most_segments);

struct page_bar {
    const char *name;
    uint64_t bytes;
    bool is_alarming;
};

/** A column for each, from left to right. */
void page_bars(struct output *out, const struct page_bar *bars, size_t count);

/* The files beside this one, which the build embeds. */
extern const char PAGE_CSS[], PAGE_JS[];
