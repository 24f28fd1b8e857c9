#include "job/series.h"

#include "analysis/diff/site_names.h"
#include "job/shared_sites.h"

enum {
    DIP_DIVISOR = 4, /* A dip may give back this part of what a site has gained. */
    COMPARED_SITES = 100,
};

struct point {
    struct file_device file_device;
    uint64_t rank;
    struct slice process;
};

struct points {
    VEC(struct point) list;
};

/** What one site has done so far. A rise is to a new highest. */
struct trend {
    uint64_t first_bytes, highest;
    size_t seen_at; /* The last checkpoint that had it. */
    size_t rises, last_rise, widest_gap;
    bool has_fallen;
};

struct trends {
    struct intern_table names;
    VEC(struct trend) list;
    struct arena arena; /* For one checkpoint at a time. */
    struct arena last_arena;
};

static void trends_deinit(struct trends *trends)
{
    intern_deinit(&trends->names);
    VEC_DEINIT(&trends->list);
    arena_deinit(&trends->arena);
    arena_deinit(&trends->last_arena);
}

void all_series_deinit(struct all_series *all)
{
    for (size_t i = 0; i < all->list.count; i++) {
        VEC_DEINIT(&all->list.items[i].points);
        VEC_DEINIT(&all->list.items[i].growing);
    }
    VEC_DEINIT(&all->list);
    arena_deinit(&all->arena);
}

/** A leak may share its line with memory that comes and goes, so a small dip is no fall. */
static void follow(struct trend *trend, size_t point, uint64_t bytes)
{
    uint64_t floor = trend->highest - (trend->highest - trend->first_bytes) / DIP_DIVISOR;
    trend->has_fallen =
        trend->has_fallen || bytes < floor || (trend->highest && trend->seen_at + 1 < point);
    if (point == 0) {
        trend->first_bytes = bytes;
    } else if (bytes > trend->highest) {
        if (trend->rises++)
            trend->widest_gap = MAX(trend->widest_gap, point - trend->last_rise - 1);
        trend->last_rise = point;
    }
    trend->highest = MAX(trend->highest, bytes);
    trend->seen_at = point;
}

/** What jumped once was made once, and what grew for a while and then stopped was warming up. */
static bool grows_throughout(const struct trend *trend, size_t intervals)
{
    bool is_frequent = 2 * trend->rises > intervals || trend->rises >= FEWEST_CHECKPOINTS;
    return !trend->has_fallen && is_frequent && intervals - trend->last_rise <= trend->widest_gap;
}

static struct error *examine_site(struct series *series, const struct site *site,
                                  const struct trend *trend, struct arena *arena)
{
    bool grows = grows_throughout(trend, series->points.count - 1);
    bool is_most_grown = site->bytes > trend->first_bytes &&
                         (!series->most_grown.site || site->bytes - trend->first_bytes >
                                                          site_growth_bytes(&series->most_grown));
    if (!grows && !is_most_grown)
        return NULL;

    struct site *copy = arena_allocate(arena, sizeof(*copy));
    if (!copy)
        return error_no_memory();
    *copy = *site;

    struct site_growth growth = {copy, trend->first_bytes};
    series->most_grown = is_most_grown ? growth : series->most_grown;
    return grows ? VEC_PUSH(&series->growing, growth) : NULL;
}

static struct error *follow_sites(struct series *series, struct arena *arena)
{
    CLEANUP(trends_deinit) struct trends trends = {0};
    size_t last = series->points.count - 1;
    struct sites last_sites;
    TRY(checkpoint_sites(&series->points.items[last].device->checkpoint, &trends.last_arena,
                         &last_sites));

    for (size_t point = 0; point <= last; point++) {
        struct sites sites = last_sites;
        arena_reset(&trends.arena);
        if (point < last) {
            TRY(checkpoint_sites(&series->points.items[point].device->checkpoint, &trends.arena,
                                 &sites));
            TRY(rename_sites_like(&sites, &last_sites, &trends.arena, &sites));
        }

        for (size_t i = 0; i < sites.count; i++) {
            uint32_t id;
            TRY(intern(&trends.names, sites.items[i].name, &id));
            if (id >= trends.list.count)
                TRY(VEC_PUSH(&trends.list, (struct trend){0}));

            follow(&trends.list.items[id], point, sites.items[i].bytes);
            if (point == last)
                TRY(examine_site(series, &sites.items[i], &trends.list.items[id], arena));
        }
    }
    return NULL;
}

static int compare_growths(const void *left, const void *right)
{
    const struct site_growth *a = left, *b = right;
    int order = COMPARE(site_growth_bytes(b), site_growth_bytes(a));
    return order ? order : slice_compare(a->site->name, b->site->name);
}

static uint64_t step_of_point(const struct point *point)
{
    return point->file_device.summary->file.step;
}

static bool steps_rise(const struct point *points, size_t count)
{
    for (size_t i = 1; i < count; i++) {
        if (step_of_point(&points[i]) <= step_of_point(&points[i - 1]))
            return false;
    }
    return step_of_point(&points[count - 1]) != UNNUMBERED;
}

static struct error *add_series(struct all_series *all, struct point *points, size_t count)
{
    if (count < 2)
        return NULL;

    TRY(VEC_PUSH(&all->list, (struct series){.has_steps = steps_rise(points, count)}));
    struct series *series = &VEC_LAST(&all->list);
    for (size_t i = 0; i < count; i++)
        TRY(VEC_PUSH(&series->points, points[i].file_device));

    const struct point *first = points, *last = points + count - 1;
    series->steps = series->has_steps ? step_of_point(last) - step_of_point(first) : count - 1;
    if (first->file_device.device->has_times && last->file_device.device->has_times)
        series->seconds = MAX(0.0, ((double)last->file_device.device->last_time_us -
                                    (double)first->file_device.device->last_time_us) /
                                       1e6);

    TRY(follow_sites(series, &all->arena));
    VEC_SORT(&series->growing, compare_growths);
    return NULL;
}

static int compare_owners(const struct point *a, const struct point *b)
{
    int order =
        a->rank != b->rank ? COMPARE(a->rank, b->rank) : slice_compare(a->process, b->process);
    return order ? order
                 : COMPARE((uint32_t)a->file_device.device->device,
                           (uint32_t)b->file_device.device->device);
}

static int compare_by_owner(const void *left, const void *right)
{
    const struct point *a = left, *b = right;
    int order = compare_owners(a, b);
    return order ? order : COMPARE(a->file_device.summary, b->file_device.summary);
}

static int compare_by_step(const void *left, const void *right)
{
    int order = COMPARE(step_of_point(left), step_of_point(right));
    return order ? order : compare_by_owner(left, right);
}

static int compare_tags(const struct point *a, const struct point *b)
{
    return compare_without_numbers(a->file_device.summary->file.path,
                                   b->file_device.summary->file.path);
}

static int compare_by_tag(const void *left, const void *right)
{
    int order = compare_tags(left, right);
    return order ? order : compare_by_step(left, right);
}

typedef struct error *run_visitor(struct all_series *all, struct point *points, size_t count);

static struct error *visit_runs(struct all_series *all, struct point *points, size_t count,
                                int (*compare)(const struct point *, const struct point *),
                                run_visitor *visit)
{
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && compare(&points[first], &points[end]) == 0)
            end++;
        TRY(visit(all, points + first, end - first));
    }
    return NULL;
}

static bool has_lines(const struct checkpoint *checkpoint)
{
    for (size_t i = 0; i < checkpoint->count; i++) {
        if (checkpoint->sites[i].place->line)
            return true;
    }
    return false;
}

static bool share_a_line(const struct checkpoint *a, const struct checkpoint *b)
{
    for (size_t i = 0; i < MIN(a->count, (size_t)COMPARED_SITES); i++) {
        for (size_t j = 0; a->sites[i].place->line && j < b->count; j++) {
            if (!slice_compare(a->sites[i].place->name, b->sites[j].place->name))
                return true;
        }
    }
    return false;
}

/** Files that neither their names nor their code tie together are of different programs. */
static bool are_different_programs(const struct point *a, const struct point *b)
{
    const struct checkpoint *first = &a->file_device.device->checkpoint,
                            *next = &b->file_device.device->checkpoint;
    return a->file_device.summary->file.rank == UNNUMBERED && compare_tags(a, b) &&
           (has_lines(first) || has_lines(next)) && first->count && !share_a_line(first, next);
}

/** Several dumps in each step are of different phases, and only like is compared with like. */
static struct error *add_owner(struct all_series *all, struct point *points, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (step_of_point(&points[i]) == UNNUMBERED)
            return add_series(all, points, count);
    }

    qsort(points, count, sizeof(*points), compare_by_step);
    if (steps_rise(points, count) || step_of_point(points) == step_of_point(points + count - 1))
        return add_series(all, points, count);

    qsort(points, count, sizeof(*points), compare_by_tag);
    return visit_runs(all, points, count, compare_tags, add_series);
}

static struct error *add_programs(struct all_series *all, struct point *points, size_t count)
{
    for (size_t first = 0, end = 1; first < count; first = end++) {
        while (end < count && !are_different_programs(&points[end - 1], &points[end]))
            end++;
        TRY(add_owner(all, points + first, end - first));
    }
    return NULL;
}

static struct error *list_points(const struct file_summaries *summaries, bool ignores_ranks,
                                 struct points *ret)
{
    for (size_t i = 0; i < summaries->list.count; i++) {
        const struct file_summary *summary = &summaries->list.items[i];
        struct job_file file =
            ignores_ranks ? (struct job_file){.rank = UNNUMBERED} : summary->file;
        for (size_t j = 0; file.occasion != ON_EVENT && j < summary->devices.count; j++)
            TRY(VEC_PUSH(
                &ret->list,
                (struct point){{summary, &summary->devices.items[j]}, file.rank, file.process}));
    }
    VEC_SORT(&ret->list, compare_by_owner);
    return NULL;
}

struct error *find_repeated_ranks(const struct job_files *files, struct intern_table *ret)
{
    CLEANUP(intern_deinit) struct intern_table seen = {0};
    for (size_t i = 0; i < files->list.count; i++) {
        struct slice rank = KEY_OF(files->list.items[i].rank);
        uint32_t id;
        TRY(intern(intern_find(&seen, rank, &id) ? ret : &seen, rank, &id));
    }
    return NULL;
}

struct error *find_series(const struct file_summaries *summaries, bool ignores_ranks,
                          struct all_series *ret)
{
    *ret = (struct all_series){0};
    AUTO_FREE struct points points = {0};
    TRY(list_points(summaries, ignores_ranks, &points));
    return visit_runs(ret, points.list.items, points.list.count, compare_owners,
                      ignores_ranks ? add_owner : add_programs);
}
