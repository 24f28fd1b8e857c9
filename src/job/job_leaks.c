#include "job/job_leaks.h"

struct seen {
    struct intern_table names; /* Whose id is an index of the sites. */
    struct intern_table ranks; /* (name, rank) */
};

static void seen_deinit(struct seen *seen)
{
    intern_deinit(&seen->names);
    intern_deinit(&seen->ranks);
}

void job_leaks_deinit(struct job_leaks *leaks)
{
    all_series_deinit(&leaks->series);
    VEC_DEINIT(&leaks->sites);
}

/** A long series is the best evidence, and one of two checkpoints the weakest. */
static int weight_of_evidence(const struct growing_site *site)
{
    return !site->series ? 1 : series_is_conclusive(site->series) ? 2 : 0;
}

static int compare_sites(const void *left, const void *right)
{
    const struct growing_site *a = left, *b = right;
    int order = COMPARE(weight_of_evidence(b), weight_of_evidence(a));
    if (!order)
        order = COMPARE(b->bytes_per_step, a->bytes_per_step);
    if (!order)
        order = COMPARE(b->site->bytes, a->site->bytes);
    return order ? order : slice_compare(a->site->name, b->site->name);
}

static struct error *add_growing_site(struct job_leaks *leaks, struct seen *seen,
                                      struct growing_site found)
{
    uint32_t id;
    TRY(intern(&seen->names, found.site->name, &id));
    if (id >= leaks->sites.count)
        TRY(VEC_PUSH(&leaks->sites, found));

    struct growing_site *known = &leaks->sites.items[id];
    uint64_t key[] = {id, found.file_device.summary->file.rank};
    size_t old_count = intern_count(&seen->ranks);
    TRY(intern(&seen->ranks, KEY_OF(key), &id));
    found.rank_count = known->rank_count += id == old_count;
    if (compare_sites(&found, known) < 0)
        *known = found;
    return NULL;
}

static struct error *add_series(struct job_leaks *leaks, struct seen *seen,
                                const struct series *series)
{
    struct file_device last = VEC_LAST(&series->points);
    leaks->is_conclusive |=
        series_is_conclusive(series) && summary_counts_device(last.summary, last.device);
    for (size_t i = 0; i < series->growing.count; i++) {
        const struct site_growth *growth = &series->growing.items[i];
        double bytes = (double)site_growth_bytes(growth);
        TRY(add_growing_site(
            leaks, seen,
            (struct growing_site){growth->site, last, series, NULL, bytes / (double)series->steps,
                                  series->seconds > 0 ? bytes / series->seconds : 0, 0}));
    }
    return NULL;
}

/** The leaks of a file that `is_alone` stay apart by device. */
static struct error *add_logs(struct job_leaks *leaks, struct seen *seen,
                              const struct file_summary *summary, bool is_alone)
{
    for (size_t i = 0; i < summary->devices.count; i++) {
        const struct device_summary *device = &summary->devices.items[i];
        leaks->is_conclusive |= device->step_count && summary_counts_device(summary, device);
    }

    for (size_t i = 0; i < summary->leaks.count; i++) {
        const struct leak *leak = &summary->leaks.items[i];
        struct growing_site site = {
            &leak->site,          {summary, leak->device}, .leak = leak,
            leak->bytes_per_step, leak->bytes_per_second,  .rank_count = is_alone};
        TRY(is_alone ? VEC_PUSH(&leaks->sites, site) : add_growing_site(leaks, seen, site));
    }
    return NULL;
}

struct error *job_leaks_init(struct job_leaks *leaks, const struct job_summary *job,
                             enum series_rule rule)
{
    const struct file_summaries *summaries = &job->summaries;
    *leaks = (struct job_leaks){0};
    if (rule != SERIES_NONE)
        TRY(find_series(summaries, rule == SERIES_OF_ALL, &leaks->series));

    CLEANUP(seen_deinit) struct seen seen = {0};
    for (size_t i = 0; i < leaks->series.list.count; i++)
        TRY(add_series(leaks, &seen, &leaks->series.list.items[i]));
    for (size_t i = 0; i < summaries->list.count; i++)
        TRY(add_logs(leaks, &seen, &summaries->list.items[i], job_is_one_file(job)));
    if (!job_is_one_file(job))
        VEC_SORT(&leaks->sites, compare_sites);
    return NULL;
}
