/* All that the page says, worked out before any of it is written. */
#pragma once

#include "analysis/diff/difference.h"
#include "analysis/flame/flame_graph.h"
#include "commands/report/subject.h"
#include "job/job_leaks.h"
#include "job/spread.h"
#include "report/question.h"
#include "report/workspace.h"
#include "write/html/page.h"

enum {
    MAX_PANELS = 9,
    SPACED_MOMENTS = 48,
    MAX_MOMENTS = SPACED_MOMENTS + 3, /* And the peak, the last OOM and the end. */
};

/** One device of the file in focus. */
struct panel {
    const struct device_summary *device;
    const struct replay *replay;
    struct timeline timeline; /* Empty without a log. */

    /* Only for HTML. The last moment is the end. */
    struct page_moment moments[MAX_MOMENTS];
    size_t peak_moment;
    struct profile profile;
    struct flame_graph flame;
};

/** The first panel against the baseline. It must not be moved. */
struct comparison {
    bool is_made;
    bool is_at_peak; /* Otherwise at the end, as one side has no history. */
    bool has_stacks; /* Otherwise the baseline is saved statistics, and there is no graph. */
    bool has_sites;
    struct scene scenes[2];
    struct difference difference;
    struct profile profile;
    struct flame_graph flame;
};

/** The device whose peak grew most against the baseline, if that is not the first panel's. */
struct regression {
    struct file_device file_device; /* Zeroed if there is none. */
    bool has_sites;
    struct line_mapping mapping;
    struct changes changes;
};

/** It must not be moved. */
struct page_data {
    const struct job_summary *job;
    const struct page_inputs *subject;
    struct inquiry inquiry;
    struct workspace workspace;

    struct panel panels[MAX_PANELS]; /* The most telling first. */
    size_t panel_count;
    struct spread spread;
    struct job_leaks leaks;
    struct comparison comparison;
    struct regression regression;
};

/** Call page_data_deinit() even if this fails. */
MUST_CHECK struct error *page_data_init(struct page_data *page, const struct inquiry *inquiry,
                                        const struct question *question,
                                        const struct page_inputs *subject);
void page_data_deinit(struct page_data *page);

/** The last step of page_data_init(), which fills `comparison` and `regression`. */
MUST_CHECK struct error *compare_with_baseline(struct page_data *page);

/** The options for the page's flame graphs. They borrow from `options`. */
static inline struct stack_options page_stack_options(struct stack_options options)
{
    options.frames = FRAMES_COMPACT;
    options.is_for_picture = true;
    return options;
}

static inline bool page_is_html(const struct page_data *page)
{
    return page->inquiry.format == REPORT_HTML;
}
