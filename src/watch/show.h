/* A watcher's latest tick, and its summary. Each function appends whole lines. */
#pragma once

#include "base/buffer.h"
#include "base/output.h"
#include "watch/watcher.h"

/** `unix_time` is in seconds. */
void add_tick_text(struct buffer *out, const struct watcher *watcher, double unix_time);
void add_tick_json(struct buffer *out, const struct watcher *watcher, double unix_time);

/** `wait_status` is the command's, as waitpid() gives it, or NULL. */
void add_summary_text(struct buffer *out, const struct watcher *watcher, const int *wait_status);
void add_summary_json(struct buffer *out, const struct watcher *watcher, const int *wait_status);

MUST_CHECK struct error *write_watch_plot(struct output *out, const struct watcher *watcher);

/* Parts of sentences, which the summary and the plot share. */
void add_process_name(struct buffer *out, pid_t pid, const char *name);
void add_peak_and_rate(struct buffer *out, const struct watcher *watcher);
void add_worst_process(struct buffer *out, const struct watcher *watcher);
