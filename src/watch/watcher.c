#include "watch/watcher.h"

#include "watch/signals.h"

enum {
    MAX_BUCKETS = 1024
};

void watcher_deinit(struct watcher *watcher)
{
    process_tree_deinit(&watcher->tree);
    timeline_deinit(&watcher->timeline);
}

static uint64_t rise(uint64_t before, uint64_t after)
{
    return after - MIN(before, after);
}

static void keep_if_larger(struct process_growth *largest, const struct process *process,
                           uint64_t bytes)
{
    if (bytes <= largest->bytes)
        return;
    *largest = (struct process_growth){process->pid, .bytes = bytes};
    memcpy(largest->name, process->name, sizeof(largest->name));
}

/*
 * A worker that writes to the pages it inherited gains no RSS, only pages of its own. Those also
 * rise when others release shared pages, but then without a page fault for each.
 */
static uint64_t bytes_copied(const struct process *process)
{
    return MIN(rise(process->before.own, process->now.own),
               rise(process->before.faulted, process->now.faulted));
}

/** What it gained since the last tick. Inherited memory does not count. */
static uint64_t measure_gain(const struct watcher *watcher, struct process *process)
{
    if (process->is_new) {
        uint64_t gain = MAX(bytes_copied(process), rise(process->inherited, process->now.rss));
        gain = watcher->tick_count ? MIN(gain, process->now.rss) : 0;
        process->first_rss = process->now.rss - gain;
        return gain;
    }

    uint64_t by_rss = rise(process->before.rss, process->now.rss);
    uint64_t gain = MAX(by_rss, watcher->can_measure_copies ? bytes_copied(process) : 0);
    process->copied = MIN(process->copied + gain - by_rss, process->now.own);
    return gain;
}

/** The tree's PSS alone would miss a process that grows while another ends. */
static void look_for_growth(struct watcher *watcher)
{
    struct process_growth largest = {0};
    uint64_t all_gains = 0, most_rss = 0;
    for (size_t i = 0; i < watcher->tree.members.count; i++) {
        struct process *process = &watcher->tree.members.items[i];
        uint64_t gain = measure_gain(watcher, process);
        all_gains += gain;
        most_rss = MAX(most_rss, process->is_new ? 0 : rise(process->before.rss, process->now.rss));
        keep_if_larger(&largest, process, gain);
        keep_if_larger(&watcher->worst, process,
                       rise(process->first_rss, process->now.rss) + process->copied);
    }

    struct tick *tick = &watcher->tick;
    uint64_t growth =
        MAX(most_rss, MIN(all_gains, rise(tick->before.tree_pss, tick->now.tree_pss)));
    if (growth && growth >= watcher->options->growth) {
        tick->largest_gain = largest;
        tick->growth = growth;
    }
}

static void add_to_summary(struct watcher *watcher)
{
    const struct tick *tick = &watcher->tick;
    struct figures *peak = &watcher->peak;
    if (tick->now.tree_pss > peak->tree_pss)
        watcher->peak_seconds = tick->seconds;
    *peak = (struct figures){MAX(peak->rss, tick->now.rss), MAX(peak->pss, tick->now.pss),
                             MAX(peak->tree_rss, tick->now.tree_rss),
                             MAX(peak->tree_pss, tick->now.tree_pss)};

    watcher->tick_count++;
    watcher->flagged_count += tick->growth > 0;

    double later = tick->seconds - watcher->mean_seconds, bytes = (double)tick->now.tree_pss;
    watcher->mean_seconds += later / (double)watcher->tick_count;
    watcher->mean_bytes += (bytes - watcher->mean_bytes) / (double)watcher->tick_count;
    watcher->covariance += later * (bytes - watcher->mean_bytes);
    watcher->variance += later * (tick->seconds - watcher->mean_seconds);
}

static struct bucket join_buckets(const struct bucket *a, const struct bucket *b)
{
    struct bucket joined = a->peak_allocated >= b->peak_allocated ? *a : *b;
    joined.peak_reserved = MAX(a->peak_reserved, b->peak_reserved);
    joined.mark_count = a->mark_count || b->mark_count;
    return joined;
}

static void halve_timeline(struct watcher *watcher)
{
    struct bucket *buckets = watcher->timeline.buckets.items;
    size_t count = watcher->timeline.buckets.count;
    for (size_t i = 0; i < count; i += 2)
        buckets[i / 2] = join_buckets(&buckets[i], &buckets[MIN(i + 1, count - 1)]);
    watcher->timeline.buckets.count = (count + 1) / 2;
    watcher->bucket_seconds *= 2;
}

static struct error *add_to_timeline(struct watcher *watcher)
{
    const struct tick *tick = &watcher->tick;
    struct timeline *timeline = &watcher->timeline;
    if (!timeline->buckets.count)
        watcher->bucket_seconds = watcher->options->interval;
    while (tick->seconds / watcher->bucket_seconds >= MAX_BUCKETS)
        halve_timeline(watcher);

    struct bucket bucket = {
        .peak_allocated = tick->now.tree_pss,
        .series = {tick->now.pss, tick->now.tree_pss - tick->now.pss},
        .peak_reserved = tick->now.tree_rss,
    };
    /* It also stands for the ticks that were missed. */
    while ((double)timeline->buckets.count * watcher->bucket_seconds <= tick->seconds)
        TRY(VEC_PUSH(&timeline->buckets, bucket));
    bucket.mark_count = tick->growth > 0;
    VEC_LAST(&timeline->buckets) = join_buckets(&VEC_LAST(&timeline->buckets), &bucket);
    return NULL;
}

static enum signal_outcome send_signal(pid_t pid, int number)
{
    if (!signal_means_to_stop(number) && !process_handles_signal(pid, number))
        return SIGNAL_UNEXPECTED;
    return kill(pid, number) == 0 ? SIGNAL_SENT : SIGNAL_FAILED;
}

struct error *watcher_tick(struct watcher *watcher, double seconds, bool *ret)
{
    const struct process *root;
    bool had_lost_member = watcher->tree.has_lost_member;
    *ret = false;

    /* A launcher may move the job. This comes first, as a process that ends leaves its cgroup. */
    uint64_t memory_limit = process_memory_limit(watcher->tree.root);
    TRY(process_tree_update(&watcher->tree, &root));
    if (!root)
        return NULL;

    struct figures now = {root->now.rss, .pss = root->now.pss};
    for (size_t i = 0; i < watcher->tree.members.count; i++) {
        now.tree_rss += watcher->tree.members.items[i].now.rss;
        now.tree_pss += watcher->tree.members.items[i].now.pss;
    }
    memcpy(watcher->name, root->name, sizeof(watcher->name));
    watcher->tick = (struct tick){seconds,
                                  now,
                                  watcher->tick_count ? watcher->tick.now : now,
                                  watcher->tree.members.count,
                                  .has_pss = root->has_pss,
                                  .memory_limit = memory_limit};

    watcher->can_measure_copies =
        !watcher->tree.is_alone && !watcher->tree.has_lost_member && !had_lost_member;
    look_for_growth(watcher);
    if (watcher->tick.growth && watcher->options->signal)
        watcher->tick.signal = send_signal(root->pid, watcher->options->signal);

    *ret = true;
    add_to_summary(watcher);
    return add_to_timeline(watcher);
}
