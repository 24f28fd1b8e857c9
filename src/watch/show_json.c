/* One JSON object per line. */
#include "base/number.h"
#include "watch/show.h"
#include "watch/signals.h"
#include "write/json.h"

#include <inttypes.h>

static void add_integer(struct buffer *out, const char *key, bool is_known, int64_t number)
{
    if (is_known)
        buffer_format(out, ", \"%s\": %" PRId64, key, number);
    else
        buffer_format(out, ", \"%s\": null", key);
}

static void add_seconds(struct buffer *out, const char *key, double seconds)
{
    buffer_format(out, ", \"%s\": %s", key, real_format(seconds, 3).text);
}

static void begin_object(struct buffer *out, const struct watcher *watcher, const char *type)
{
    buffer_format(out, "{\"schema\": 1, \"type\": \"%s\", \"label\": ", type);
    if (watcher->options->label)
        json_add_string(out, slice_of(watcher->options->label));
    else
        buffer_add_text(out, "null");
    add_integer(out, "pid", true, watcher->tree.root);
    add_seconds(out, "seconds", watcher->tick.seconds);
    add_integer(out, "memory_limit", watcher->tick.memory_limit > 0,
                (int64_t)watcher->tick.memory_limit);
}

/** Each key is `prefix`, the figure's name and `suffix`. The value is `now` minus `before`. */
static void add_figures(struct buffer *out, const char *prefix, const char *suffix, bool has_pss,
                        const struct figures *before, const struct figures *now)
{
    const struct {
        const char *name;
        bool is_known;
        int64_t bytes;
    } members[] = {
        {"rss", true, change_between(before->rss, now->rss)},
        {"pss", has_pss, change_between(before->pss, now->pss)},
        {"tree_rss", true, change_between(before->tree_rss, now->tree_rss)},
        {"tree_pss", has_pss, change_between(before->tree_pss, now->tree_pss)},
    };
    for (size_t i = 0; i < COUNT_OF(members); i++) {
        char key[32];
        snprintf(key, sizeof(key), "%s%s%s", prefix, members[i].name, suffix);
        add_integer(out, key, members[i].is_known, members[i].bytes);
    }
}

static void add_growth(struct buffer *out, const char *key, const struct process_growth *growth)
{
    if (!growth->pid) {
        add_integer(out, key, false, 0);
        return;
    }
    buffer_format(out, ", \"%s\": {\"pid\": %ld, \"name\": ", key, (long)growth->pid);
    json_add_string(out, slice_of(growth->name));
    add_integer(out, "bytes", true, (int64_t)growth->bytes);
    buffer_add_byte(out, '}');
}

void add_tick_json(struct buffer *out, const struct watcher *watcher, double unix_time)
{
    const struct tick *tick = &watcher->tick;
    begin_object(out, watcher, "tick");
    add_seconds(out, "time", unix_time);
    add_integer(out, "processes", true, (int64_t)tick->process_count);
    add_figures(out, "", "", tick->has_pss, &(struct figures){0}, &tick->now);
    add_figures(out, "", "_change", tick->has_pss, &tick->before, &tick->now);
    add_growth(out, "growth", &tick->largest_gain);
    buffer_format(out, ", \"signalled\": %s}\n", tick->signal == SIGNAL_SENT ? "true" : "false");
}

void add_summary_json(struct buffer *out, const struct watcher *watcher, const int *wait_status)
{
    begin_object(out, watcher, "summary");
    add_integer(out, "ticks", true, (int64_t)watcher->tick_count);
    add_integer(out, "flagged", true, (int64_t)watcher->flagged_count);
    add_figures(out, "peak_", "", watcher->tick.has_pss, &(struct figures){0}, &watcher->peak);
    add_seconds(out, "peak_seconds", watcher->peak_seconds);
    add_integer(out, "bytes_per_second", watcher->tick_count > 1,
                (int64_t)watcher_bytes_per_second(watcher));
    add_growth(out, "worst", &watcher->worst);
    add_integer(out, "exit_status", wait_status, wait_status ? exit_status_of(*wait_status) : 0);
    buffer_add_text(out, "}\n");
}
