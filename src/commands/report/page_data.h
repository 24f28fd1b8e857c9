/* All that the page says, worked out before any of it is written. */
#pragma once

#include "analysis/diff/difference.h"
#include "analysis/flame/flame_graph.h"
#include "analysis/whatif/whatif.h"
#include "cli/options/options.h"
#include "commands/oom/savings_advice.h"
#include "commands/read_files.h"
#include "commands/report/explorer.h"
#include "job/coverage.h"
#include "job/job_leaks.h"
#include "job/spread.h"
#include "stacks/origin.h"
#include "write/html/page.h"
#include "write/table/job_files.h"

enum {
    MAX_PANELS = 9,
    PAGE_OOMS = 3,
    PAGE_ROWS = 1024,
    MARKDOWN_ROWS = 16,
};

struct page_inputs {
    const struct options *options;
    const struct job_summary *job; /* Its kept file is the one that is shown in detail. */
    const struct baseline_run *baseline;
    struct warnings *warnings;
};

/** One device of the file that is shown in detail. */
struct panel {
    const struct device_summary *device;
    struct analysed_device *analysed;
    struct timeline timeline; /* Empty without a log. */

    /* At the last OOM, or else at the end. The heap has only the segments that trap the most. */
    struct heap_usage usage;
    struct heap heap;

    struct explorer_data explorer; /* Only for HTML. */

    /* On the last OOM, or else on the peak. Only HTML has any for a panel but the first. */
    struct advice advice;
    struct known_runs known_runs; /* From the search for it. */

    /* Text has none of the rest. */
    struct step_usages steps;
    struct whatif whatif;         /* It has no runs without a log, or after a refusal. */
    struct error *whatif_refusal; /* Owned. */
};

/** The first panel against the baseline. */
struct comparison {
    bool is_made;
    bool is_at_peak; /* Otherwise at the end, as one side has no history. */
    bool has_stacks; /* Otherwise the baseline is saved statistics, and there is no graph. */
    bool has_sites;
    bool misses_peak; /* A side peaked before its log, so `difference` is not of the next two. */
    uint64_t peak_before, peak_after;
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

/** Start with its inputs. */
struct page_data {
    struct page_inputs inputs;
    const struct file_summary *worst_file;
    struct panel panels[MAX_PANELS]; /* The worst first. */
    size_t panel_count;
    struct coverage coverage;
    struct spread spread;
    struct job_leaks leaks;
    struct comparison comparison;
    struct regression regression;

    struct job_advisor advisor;
    enum recorded_frames frames; /* Of the file that is shown in detail. */
};

MUST_CHECK struct error *page_data_fill(struct page_data *page);
void page_data_deinit(struct page_data *page);

/** The step of page_data_fill() that fills `comparison` and `regression`. */
MUST_CHECK struct error *compare_with_baseline(struct page_data *page);

static inline bool page_is_html(const struct page_data *page)
{
    return page->inputs.options->format == FORMAT_HTML;
}

static inline bool page_is_text(const struct page_data *page)
{
    return page->inputs.options->format == FORMAT_TEXT;
}

static inline bool page_has_log(const struct page_data *page)
{
    for (size_t i = 0; i < page->panel_count; i++) {
        if (page->panels[i].device->event_count)
            return true;
    }
    return false;
}

static inline size_t most_rows(const struct page_data *page)
{
    return page_is_html(page) ? PAGE_ROWS : MARKDOWN_ROWS;
}
