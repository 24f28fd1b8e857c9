#include "commands/leaks/job_table.h"

#include "commands/leaks/late_frees.h"
#include "commands/leaks/log_table.h"

#include <inttypes.h>

enum series_rule series_rule_of(const struct options *options)
{
    if (options->has_older_than)
        return SERIES_NONE;
    return options->is_one_series ? SERIES_OF_ALL : SERIES_BY_RANK;
}

static const char *unit_of(const struct series *series)
{
    return !series || series->has_steps ? "step" : "checkpoint";
}

struct sentence describe_growing_site(const struct job_summary *job,
                                      const struct growing_site *site)
{
    uint64_t rank = site->file_device.summary->file.rank;
    char where[sizeof(struct file_device_name) + 64] = "", owner[40] = "";
    if (site->series && rank != UNNUMBERED &&
        rank == site->series->points.items[0].summary->file.rank)
        snprintf(owner, sizeof(owner), " of rank %" PRIu64, rank);
    if (site->series)
        snprintf(where, sizeof(where), ", over %zu checkpoints%s", site->series->points.count,
                 owner);
    else if (!job_is_one_file(job))
        snprintf(where, sizeof(where), ", in the log of %s",
                 name_file_device(job, site->file_device).text);
    if (site->series || job_is_one_file(job))
        snprintf(where + strlen(where), sizeof(where) - strlen(where), "%s",
                 place_on_device(site->file_device.summary, site->file_device.device->device).text);

    bool is_sure = growing_site_is_sure(site);
    struct sentence out;
    snprintf(out.text, sizeof(out.text), "%s %s %s a %s%s.%s", code_of(site->site->name).text,
             is_sure ? "keeps growing, by" : "grew by",
             size_in_prose((uint64_t)site->bytes_per_step).text, unit_of(site->series), where,
             is_sure ? "" : " It takes a third to tell a leak from warming up.");
    return out;
}

static void say_no_leak(struct report *report, const struct job_leaks *leaks)
{
    const struct site_growth *most = NULL;
    for (size_t i = 0; i < leaks->series.list.count; i++) {
        const struct site_growth *growth = &leaks->series.list.items[i].most_grown;
        if (growth->site && (!most || site_growth_bytes(growth) > site_growth_bytes(most)))
            most = growth;
    }

    report_say(report, "No leak: no site's live memory keeps growing.");
    if (most)
        report_say(report, "%s grew the most, by %s, but it has stopped, or it fell in between.",
                   code_of(most->site->name).text, size_in_prose(site_growth_bytes(most)).text);
}

static void write_answer(struct report *report, const struct job_summary *job,
                         const struct job_leaks *leaks, const struct options *options)
{
    if (options->has_older_than)
        report_say(report, "%zu site%s held memory that had been live for %s or longer.",
                   leaks->sites.count, plural(leaks->sites.count),
                   duration_format(options->older_than).text);
    else if (leaks->sites.count)
        report_say(report, "%s", describe_growing_site(job, leaks->sites.items).text);
    else if (leaks->is_conclusive)
        say_no_leak(report, leaks);
    else
        report_say(report,
                   "Leaks cannot be found yet: that takes %d checkpoints of one rank, or a log of "
                   "%d steps.",
                   FEWEST_CHECKPOINTS, FEWEST_STEPS);

    struct job_shape shape = job_shape(job);
    if (!leaks->series.list.count && series_rule_of(options) == SERIES_BY_RANK &&
        !job_is_one_file(job) && !shape.has_steps)
        report_say(report,
                   "By their names%s. If they are checkpoints of one process, add --series.",
                   shape.has_ranks ? ", no two files are of one rank"
                                   : " and their code, the files are of different programs");
}

struct cell rate_cell(double bytes, bool is_known)
{
    return is_known ? CHANGE_CELL((int64_t)MAX(MIN(bytes, 9e18), -9e18)) : NO_CELL;
}

static void write_suspects(struct report *report, const struct job_summary *job,
                           const struct job_leaks *leaks, const struct options *options)
{
    struct job_shape shape = job_shape(job);
    bool is_growing = !options->has_older_than;
    const struct column columns[] = {
        {NULL, "live", false},
        {NULL, "blocks", false},
        {NULL, is_growing ? "per step" : NULL, false},
        {NULL, "evidence", true},
        {NULL, shape.has_ranks ? "ranks" : NULL, false},
        {NULL, shape.has_ranks ? "worst" : NULL, false},
        {NULL, shape.has_devices ? "device" : NULL, false},
        {NULL, "site", true},
    };

    size_t shown = MIN(leaks->sites.count, rows_wanted(options, DEFAULT_LEAK_ROWS));
    report_table(report, (struct table){COLUMNS_OF(columns)});
    for (const struct growing_site *site = leaks->sites.items; shown; shown--, site++)
        report_row(report,
                   (struct cell[]){
                       BYTES_CELL(site->site->bytes), COUNT_CELL(site->site->count),
                       rate_cell(site->bytes_per_step, is_growing),
                       TEXT_CELL(site->series ? "series" : "log"), COUNT_CELL(site->rank_count),
                       rank_or_step_cell(site->file_device.summary->file.rank),
                       INDEX_CELL(site->file_device.device->device), FRAME_CELL(site->site->name)});
    report_end_table(report);

    if (leaks->sites.count > rows_wanted(options, DEFAULT_LEAK_ROWS))
        report_say(report, "There are %zu more; -n shows them.",
                   leaks->sites.count - rows_wanted(options, DEFAULT_LEAK_ROWS));
    if (is_growing && leaks->sites.count && leaks->sites.items[0].leak)
        report_leak_stack(report, leaks->sites.items[0].leak);
}

static void write_checkpoints(struct report *report, const struct job_summary *job,
                              const struct series *series, size_t most)
{
    const struct column columns[] = {
        {"file", NULL, true},
        {"step", series->has_steps ? "step" : NULL, false},
        {"allocated", "allocated", false},
        {NULL, "", true},
        {"delta", "change", false},
        {"reserved", "reserved", false},
        {NULL, "file", true},
    };

    uint64_t highest = 0;
    for (size_t i = 0; i < series->points.count; i++)
        highest = MAX(highest, series_allocated(series, i));

    report_table(report, (struct table){"checkpoints", false, COLUMNS_OF(columns)});
    for (size_t i = series->points.count - MIN(series->points.count, most);
         i < series->points.count; i++) {
        const struct file_device *point = &series->points.items[i];
        const struct job_file *file = &point->summary->file;
        uint64_t bytes = series_allocated(series, i);
        report_row(
            report,
            (struct cell[]){TEXT_CELL(file_name(file->path)), rank_or_step_cell(file->step),
                            BYTES_CELL(bytes), BAR_CELL(share_of(bytes, highest)),
                            i ? CHANGE_CELL(change_between(series_allocated(series, i - 1), bytes))
                              : NO_CELL,
                            BYTES_CELL(point->device->end.of[RESERVED]),
                            FRAME_CELL(job_short_path(job, file->path))});
    }
    report_end_table(report);
}

static void write_growing(struct report *report, const struct series *series, size_t most)
{
    static const struct column COLUMNS[] = {{"site", NULL, true},
                                            {"first", "first", false},
                                            {"last", "last", false},
                                            {"growth", "growth", false},
                                            {NULL, "grows throughout", true}};

    report_table(report, (struct table){"sites", false, COLUMNS_OF(COLUMNS)});
    for (size_t i = 0; i < MIN(series->growing.count, most); i++) {
        const struct site_growth *growth = &series->growing.items[i];
        report_row(report,
                   (struct cell[]){FRAME_CELL(growth->site->name), BYTES_CELL(growth->first_bytes),
                                   BYTES_CELL(growth->site->bytes),
                                   CHANGE_CELL((int64_t)site_growth_bytes(growth)),
                                   FRAME_CELL(growth->site->name)});
    }
    report_end_table(report);
}

static uint64_t rank_of(const struct series *series, const struct options *options)
{
    return options->is_one_series ? UNNUMBERED : series->points.items[0].summary->file.rank;
}

static void say_rate(struct report *report, const struct series *series, uint64_t rank)
{
    int64_t growth = series_growth(series);
    char owner[64] = "The series", per_second[80] = "";
    if (rank != UNNUMBERED)
        snprintf(owner, sizeof(owner), "Rank %" PRIu64, rank);
    if (series->seconds > 0)
        snprintf(per_second, sizeof(per_second), " and %s a second",
                 change_in_prose(rate_cell((double)growth / series->seconds, true).index).text);

    report_heading(report, "%s, %s: %s over %s %s%s, or %s a %s%s", owner,
                   device_name(series->points.items[0].device->device).text,
                   change_in_prose(growth).text,
                   count_format(series->has_steps ? series->steps : series->points.count).text,
                   unit_of(series), series->has_steps ? plural(series->steps) : "s",
                   change_in_prose(growth / (int64_t)MIN(series->steps, (uint64_t)INT64_MAX)).text,
                   unit_of(series), per_second);
}

static void open_series_row(struct report *report, const struct series *series, uint64_t rank)
{
    double growth = (double)series_growth(series);
    report_open_row(
        report,
        (struct cell[]){
            rank_or_step_cell(rank), INDEX_CELL(series->points.items[0].device->device),
            COUNT_CELL(series->points.count), BYTES_CELL(series_allocated(series, 0)),
            BYTES_CELL(series_allocated(series, series->points.count - 1)),
            CHANGE_CELL(series_growth(series)), rate_cell(growth / (double)series->steps, true),
            rate_cell(series->seconds > 0 ? growth / series->seconds : 0, series->seconds > 0),
            TEXT_CELL(unit_of(series)), BOOL_CELL(series_is_conclusive(series)),
            series->growing.count ? FRAME_CELL(series->growing.items[0].site->name) : NO_CELL});
}

static const struct column SERIES_COLUMNS[] = {
    {"rank", "rank", false},
    {"device", "device", false},
    {NULL, "checkpoints", false},
    {"first", "first", false},
    {"last", "last", false},
    {"growth", "growth", false},
    {"growth_per_step", "per step", false},
    {"growth_per_second", NULL, false},
    {"step_unit", NULL, true},
    {"conclusive", NULL, false},
    {NULL, "grows throughout", true},
};

void write_series_fields(struct report *report, const struct job_summary *job,
                         const struct all_series *all, const struct options *options)
{
    struct table table = {"series", false, COLUMNS_OF(SERIES_COLUMNS)};
    report_table(report, table);
    for (size_t i = 0; i < all->list.count; i++) {
        const struct series *series = &all->list.items[i];
        open_series_row(report, series, rank_of(series, options));
        write_checkpoints(report, job, series, SIZE_MAX);
        write_growing(report, series, rows_wanted(options, DEFAULT_LEAK_ROWS));
        report_close(report);
        report_resume_table(report, table);
    }
    report_end_table(report);
}

static const struct series *most_suspect_series(const struct job_leaks *leaks)
{
    if (leaks->sites.count && leaks->sites.items[0].series)
        return leaks->sites.items[0].series;

    const struct series *worst = leaks->series.list.items;
    for (size_t i = 0; i < leaks->series.list.count; i++) {
        if (series_growth(&leaks->series.list.items[i]) > series_growth(worst))
            worst = &leaks->series.list.items[i];
    }
    return worst;
}

/** People get a row for each series, and only the worst in full. */
static void show_series(struct report *report, const struct job_summary *job,
                        const struct job_leaks *leaks, const struct options *options, size_t most)
{
    const struct all_series *all = &leaks->series;
    report_table(report, (struct table){COLUMNS_OF(SERIES_COLUMNS)});
    for (size_t i = 0; all->list.count > 1 && i < MIN(all->list.count, most); i++)
        open_series_row(report, &all->list.items[i], rank_of(&all->list.items[i], options));
    report_end_table(report);

    const struct series *worst = most_suspect_series(leaks);
    say_rate(report, worst, rank_of(worst, options));
    write_checkpoints(report, job, worst, most);
    write_growing(report, worst, rows_wanted(options, DEFAULT_LEAK_ROWS));
}

void report_job_leaks(struct report *report, const struct job_summary *job,
                      const struct job_leaks *leaks, const struct options *options,
                      size_t most_rows)
{
    write_answer(report, job, leaks, options);
    write_suspects(report, job, leaks, options);
    if (leaks->series.list.count)
        show_series(report, job, leaks, options, most_rows);

    const struct file_summary *worst = worst_file(&job->summaries);
    if (!job_is_one_file(job) && (worst->garbage.list.count || worst->stale.list.count))
        report_say(report, "What follows is of the worst file, %s.",
                   code_of(job_short_path(job, worst->file.path)).text);
    report_late_frees(report, worst, rows_wanted(options, DEFAULT_LEAK_ROWS));
}
