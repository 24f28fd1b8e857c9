/* Lines for people. They are mixed with the job's output, so each labels its figures. */
#include "base/utf8.h"
#include "watch/show.h"
#include "watch/signals.h"

#include <sys/wait.h>
#include <time.h>

void add_process_name(struct buffer *out, pid_t pid, const char *name)
{
    buffer_format(out, "pid %ld (", (long)pid);
    utf8_add_printable(out, slice_of(name));
    buffer_add_byte(out, ')');
}

static void begin_line(struct buffer *out, const struct watcher *watcher, const char *first)
{
    buffer_format(out, "%s  ", first);
    if (watcher->options->label) {
        utf8_add_printable(out, slice_of(watcher->options->label));
        buffer_add_text(out, "  ");
    }
}

static void add_figure(struct buffer *out, const char *name, uint64_t before, uint64_t now)
{
    buffer_format(out, "%s %9s %10s", name, size_format(now).text,
                  change_format(change_between(before, now)).text);
}

static void add_flag(struct buffer *out, const struct watcher *watcher)
{
    static const char *const OUTCOMES[] = {[SIGNAL_SENT] = "sent",
                                           [SIGNAL_UNEXPECTED] = "no handler yet for",
                                           [SIGNAL_FAILED] = "not allowed to send"};
    const struct tick *tick = &watcher->tick;
    buffer_add_text(out, "  GROWTH: ");
    add_process_name(out, tick->largest_gain.pid, tick->largest_gain.name);
    buffer_format(out, " +%s", size_format(tick->largest_gain.bytes).text);
    if (tick->largest_gain.bytes < watcher->options->growth)
        buffer_format(out, " of +%s", size_format(tick->growth).text);
    if (tick->signal != SIGNAL_NOT_DUE)
        buffer_format(out, "; %s %s", OUTCOMES[tick->signal],
                      signal_name(watcher->options->signal).text);
}

void add_tick_text(struct buffer *out, const struct watcher *watcher, double unix_time)
{
    const struct tick *tick = &watcher->tick;
    char clock[16] = "";
    struct tm local;
    if (localtime_r(&(time_t){(time_t)unix_time}, &local))
        strftime(clock, sizeof(clock), "%H:%M:%S", &local);

    begin_line(out, watcher, clock);
    add_figure(out, "RSS", tick->before.rss, tick->now.rss);
    if (!watcher->options->is_alone) {
        buffer_format(out, " | tree of %zu:", tick->process_count);
        add_figure(out, " RSS", tick->before.tree_rss, tick->now.tree_rss);
    }
    if (tick->has_pss)
        add_figure(out, "  PSS", tick->before.tree_pss, tick->now.tree_pss);
    if (tick->memory_limit)
        buffer_format(out, " | %s of limit %s",
                      percent_format(share_of(tick->now.tree_pss, tick->memory_limit), 1).text,
                      size_format(tick->memory_limit).text);
    if (tick->growth)
        add_flag(out, watcher);
    buffer_add_byte(out, '\n');
}

void add_peak_and_rate(struct buffer *out, const struct watcher *watcher)
{
    const char *measure = watcher->tick.has_pss ? "PSS" : "RSS";
    buffer_format(out, "The peak was %s %s, after %s", size_format(watcher->peak.tree_pss).text,
                  measure, duration_format(watcher->peak_seconds).text);
    if (watcher->tick.has_pss)
        buffer_format(out, " (%s RSS)", size_format(watcher->peak.tree_rss).text);
    if (watcher->tick_count > 1)
        buffer_format(out, ". The growth rate was %s a minute",
                      change_format((int64_t)(60 * watcher_bytes_per_second(watcher))).text);
    buffer_add_byte(out, '.');
}

void add_worst_process(struct buffer *out, const struct watcher *watcher)
{
    if (!watcher->worst.pid) {
        buffer_add_text(out, "No process grew.");
        return;
    }
    buffer_add_text(out, "The worst process was ");
    add_process_name(out, watcher->worst.pid, watcher->worst.name);
    buffer_format(out, ", which grew by %s.", size_format(watcher->worst.bytes).text);
}

static void add_ending(struct buffer *out, int wait_status)
{
    if (WIFSIGNALED(wait_status))
        buffer_format(out, "was ended by %s.", signal_name(WTERMSIG(wait_status)).text);
    else
        buffer_format(out, "exited with status %d.", WEXITSTATUS(wait_status));
}

static void add_limit(struct buffer *out, const struct watcher *watcher)
{
    uint64_t limit = watcher->tick.memory_limit;
    if (!limit)
        return;
    begin_line(out, watcher, "summary:");
    buffer_format(out, "The cgroup's memory limit is %s. The peak was %s of it.\n",
                  size_format(limit).text,
                  percent_format(share_of(watcher->peak.tree_pss, limit), 1).text);
}

void add_summary_text(struct buffer *out, const struct watcher *watcher, const int *wait_status)
{
    begin_line(out, watcher, "summary:");
    buffer_format(out, "%s tick%s in %s, %s flagged.", count_format(watcher->tick_count).text,
                  plural(watcher->tick_count), duration_format(watcher->tick.seconds).text,
                  watcher->flagged_count ? count_format(watcher->flagged_count).text : "none");
    if (wait_status) {
        buffer_add_text(out, " The command ");
        add_ending(out, *wait_status);
    }
    buffer_add_byte(out, '\n');
    if (!watcher->tick_count)
        return;

    begin_line(out, watcher, "summary:");
    add_peak_and_rate(out, watcher);
    buffer_add_byte(out, '\n');
    add_limit(out, watcher);
    begin_line(out, watcher, "summary:");
    add_worst_process(out, watcher);
    buffer_add_byte(out, '\n');
}
