/* Reuses the allocator's timeline chart: PSS is stacked, RSS is the line, and growth is marked. */
#include "watch/show.h"
#include "write/chart/chart.h"
#include "write/flame/graph.h"

static struct timeline finish_timeline(const struct watcher *watcher)
{
    bool has_pss = watcher->tick.has_pss, has_children = false;
    struct timeline timeline = watcher->timeline;
    for (size_t i = 0; i < timeline.buckets.count; i++) {
        const struct bucket *bucket = &timeline.buckets.items[i];
        has_children = has_children || bucket->series[1];
        if (bucket->peak_allocated > peak_of(&timeline)->peak_allocated)
            timeline.peak_bucket = i;
    }

    timeline.is_in_seconds = true;
    timeline.end = (double)timeline.buckets.count * watcher->bucket_seconds;
    timeline.series[0] = slice_of(has_pss ? "PSS of the process" : "the process");
    timeline.series[1] = slice_of(has_pss ? "PSS of its descendants" : "its descendants");
    timeline.series_count = 1U + has_children;
    timeline.unknown_series = MAX_SERIES;
    timeline.peak_reserved = watcher->peak.tree_rss;
    timeline.limit = (struct limit_line){watcher->tick.memory_limit, "cgroup limit"};
    return timeline;
}

struct error *write_watch_plot(struct output *out, const struct watcher *watcher)
{
    if (!watcher->tick_count)
        return error_advise(error_create(ERROR_USAGE, "there is nothing to plot"),
                            "the command ended before the first tick");

    CLEANUP(buffer_deinit) struct buffer source = {0};
    CLEANUP(buffer_deinit) struct buffer summary = {0};
    if (watcher->options->label)
        buffer_format(&source, "%s, ", watcher->options->label);
    add_process_name(&source, watcher->tree.root, watcher->name);
    add_peak_and_rate(&summary, watcher);
    buffer_add_byte(&summary, ' ');
    add_worst_process(&summary, watcher);

    struct slice source_text, summary_text;
    TRY(buffer_finish(&source, &source_text));
    TRY(buffer_finish(&summary, &summary_text));

    struct timeline timeline = finish_timeline(watcher);
    write_chart_svg(out, &(struct chart){&timeline, "Host memory over time", source_text.data,
                                         summary_text.data, NULL,
                                         &(struct warnings){.list.count = 0}, DEFAULT_WIDTH,
                                         "sum of RSS, which counts shared pages again", "growth"});
    return NULL;
}
