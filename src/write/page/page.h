/*
 * The parts of the HTML report that are not sentences and tables. Only the flame graphs need
 * page.js, which draws them from reels.
 */
#pragma once

#include "base/output.h"
#include "model/heap.h"
#include "model/reel.h"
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

/** A moment of a reel. */
struct page_moment {
    double position; /* Along the timeline, from 0 to 1. */
    char name[160];
};

/** Clicking it shows the nearest moment in the graph of `reel` that follows it. */
void page_timeline(struct output *out, const struct timeline *timeline, const char *reel);

/** The switch between the reels' frames, and the search box. */
void page_flame_controls(struct output *out);

enum flame_role {
    FLAME_FIXED,
    FLAME_FOLLOWS_TIMELINE,
    FLAME_DIFFERENCE,
};

/** Where the script draws a moment of the reels named `reel`. */
void page_flame_graph(struct output *out, const char *reel, enum flame_role role, size_t moment);

struct page_reels {
    const char *name;
    const struct reel *reels; /* REEL_COUNT of them. */
    const struct page_moment *moments;
    size_t budget; /* About so many bytes: the smallest stacks are lumped together to fit. */
};

MUST_CHECK struct error *page_add_reels(struct output *out, const struct page_reels *reels);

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
