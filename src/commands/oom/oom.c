/* oom: each failed request, with what filled the device and why nothing was left for it. */
#include "commands/oom/oom.h"

#include "commands/commands.h"
#include "commands/oom/words.h"
#include "commands/read_files.h"
#include "commands/stats/recording.h"
#include "job/repeated_ooms.h"
#include "write/table/figures.h"
#include "write/table/job_files.h"
#include "write/table/site_table.h"

enum {
    MOST_UNGROUPED = 3,
    SHOWN_GROUPS = 20,
    COMPARED_SITES = 8, /* Between devices. */
};

static struct cell layout_cell(const struct oom *oom, uint64_t bytes)
{
    return oom->verdict == VERDICT_UNKNOWN ? NO_CELL : BYTES_CELL(bytes);
}

static void write_fields(struct report *report, const struct explained_oom *explained)
{
    const struct oom *oom = &explained->oom;
    report_field(report, "device", INDEX_CELL(explained->device));
    report_field(report, "event", INDEX_CELL(explained->event));
    report_field(report, "time", explained->has_time ? INSTANT_CELL(explained->seconds) : NO_CELL);
    report_field(report, "request", BYTES_CELL(oom->request));
    report_field(report, "stream", HANDLE_CELL(oom->context.stream));
    report_field(report, "segment_needed", layout_cell(oom, oom->needed));
    report_field(report, "device_free", layout_cell(oom, oom->device_free));
    report_field(report, "allocated", BYTES_CELL(oom->totals.allocated));
    report_field(report, "active", BYTES_CELL(oom->totals.active));
    report_field(report, "reserved", BYTES_CELL(oom->totals.reserved));
    report_field(report, "largest_usable_free", layout_cell(oom, oom->largest_usable_free));
    report_field(report, "free_own_stream", layout_cell(oom, oom->own.bytes));
    report_field(report, "free_other_streams", layout_cell(oom, oom->other_streams.bytes));
    report_field(report, "free_other_pools", layout_cell(oom, oom->other_pools.bytes));
    report_field(report, "least_saving", layout_cell(oom, oom_least_saving(oom)));
    report_field(report, "caught", BOOL_CELL(explained->was_caught));
    report_field(report, "verdict", TEXT_CELL(verdict_name(oom->verdict)));
    report_field(report, "cause", TEXT_CELL(oom_cause_name(oom->cause)));
    report_field(report, "site", FRAME_CELL(explained->site));
}

static void write_figures(struct report *report, const struct oom *oom)
{
    static const struct column COLUMNS[] = {{NULL, "bytes", false}, {NULL, "at that moment", true}};
    const struct {
        const char *name;
        uint64_t bytes;
        bool is_always_shown;
    } figures[] = {
        {"reserved", oom->totals.reserved, true},
        {"allocated", oom->totals.allocated, true},
        {"freed, but still in use on another stream", oom->totals.active - oom->totals.allocated,
         false},
        {"free on the request's stream", oom->own.bytes, true},
        {"the largest free block that the request could use", oom->largest_usable_free, true},
        {"free on other streams", oom->other_streams.bytes, false},
        {"free in other pools", oom->other_pools.bytes, false},
        {"free in the driver", oom->device_free, true},
    };

    report_table(report, (struct table){COLUMNS_OF(COLUMNS)});
    for (size_t i = 0; i < (oom->verdict == VERDICT_UNKNOWN ? 2 : COUNT_OF(figures)); i++) {
        if (figures[i].bytes || figures[i].is_always_shown)
            report_row(report,
                       (struct cell[]){BYTES_CELL(figures[i].bytes), TEXT_CELL(figures[i].name)});
    }
    report_end_table(report);
}

static void say_what_failed(struct report *report, const struct explained_oom *oom,
                            const char *reason)
{
    char place[2 * sizeof(struct short_label) + 16] = " (it has no stack)";
    if (oom->has_stack)
        snprintf(place, sizeof(place), " at %s%s%s", code_of(oom->site).text,
                 oom->via.length ? ", in " : "", oom->via.length ? code_of(oom->via).text : "");
    report_say(report, "%sA request for %s failed%s.%s %s%s",
               leak_filled_device(oom) ? "A leak filled the device. " : "",
               size_in_prose(oom->oom.request).text, place, oom->was_caught ? JOB_WENT_ON : "",
               reason, describe_least_saving(&oom->oom).text);
}

static uint64_t count_ooms(const struct file_summary *summary)
{
    uint64_t count = 0;
    for (size_t i = 0; i < summary->devices.count; i++)
        count += summary->devices.items[i].log.oom_count;
    return count;
}

static void write_savings_fields(struct report *report, const struct savings *savings)
{
    report_field(report, "scales_with_batch", savings ? BYTES_CELL(savings->scaling) : NO_CELL);
    if (!savings || !savings->layers.count) {
        report_field(report, "layers", NO_CELL);
        return;
    }
    report_object(report, "layers");
    report_field(report, "site", FRAME_CELL(savings->layers.line));
    report_field(report, "calls", COUNT_CELL(savings->layers.count));
    report_field(report, "bytes_each", BYTES_CELL(savings->layers.each));
    report_field(report, "bytes", BYTES_CELL(savings->layers.total));
    report_field(report, "failed_call",
                 savings->layers.failed_call ? COUNT_CELL(savings->layers.failed_call) : NO_CELL);
    report_close(report);
}

static void write_oom(struct report *report, const struct oom_listing *listing, size_t index)
{
    const struct file_summary *summary = listing->summary;
    const struct explained_oom *oom = &summary->ooms.list.items[index];
    size_t total = (size_t)count_ooms(summary);
    struct oom_words words = oom_words_of(&oom->oom);
    struct sites holders = first_sites(oom->holders, listing->most_sites);

    report_object(report, NULL);
    write_fields(report, oom);
    write_savings_fields(report, oom->savings);
    report_file_fields(report, &summary->file);
    report_heading(report, "OOM %zu of %zu, on %s (%s): %s",
                   total - summary->ooms.list.count + index + 1, total,
                   device_name(oom->device).text, oom->moment.data, words.clause);
    say_what_failed(report, oom, words.reason);
    write_figures(report, &oom->oom);
    if (holders.total_blocks)
        report_say(report, "What filled the device:");
    report_sites(report, &holders, BY_SITE, "sites");

    if (oom != listing->advised) {
        struct advice advice = advice_for_oom(listing->advisor, summary, oom);
        report_advice(report, &advice, MAX_ADVICE);
    }
    report_close(report);
}

static struct size_range describe_requests(const struct explained_oom *last)
{
    struct size_range out = size_range_in_prose(last->smallest_request, last->largest_request);
    if (!out.text[0])
        snprintf(out.text, sizeof(out.text), "%s", size_in_prose(last->smallest_request).text);
    return out;
}

/** A row for each group, the latest first. */
static void write_groups(struct report *report, const struct file_summary *summary)
{
    const struct column columns[] = {
        {NULL, "OOMs", false},    {NULL, summary->devices.count > 1 ? "device" : NULL, false},
        {NULL, "request", false}, {NULL, "last event", false},
        {NULL, "verdict", true},  {NULL, "failed at", true}};
    size_t group_count = 0;

    report_say(report, "%s requests failed. By site and verdict, the latest first:",
               count_format(summary->ooms.list.count).text);
    report_table(report, (struct table){COLUMNS_OF(columns)});
    for (size_t i = summary->ooms.list.count; i-- > 0;) {
        const struct explained_oom *last = &summary->ooms.list.items[i];
        if (last->group_count && group_count++ < SHOWN_GROUPS)
            report_row(report,
                       (struct cell[]){COUNT_CELL(last->group_count), INDEX_CELL(last->device),
                                       PROSE_CELL(describe_requests(last).text),
                                       INDEX_CELL(last->event),
                                       TEXT_CELL(verdict_name(last->oom.verdict)),
                                       last->has_stack ? FRAME_CELL(last->site) : NO_CELL});
    }
    report_end_table(report);
    if (group_count > SHOWN_GROUPS)
        report_say(report, "These are %d of %zu groups.", SHOWN_GROUPS, group_count);
    report_say(report, "Below is the last OOM of %s; --format json has every one.",
               group_count == 1                    ? "the group"
               : group_count > GROUPS_WITH_SAVINGS ? "each of the latest groups"
                                                   : "each group");
}

void report_ooms(struct report *report, const struct oom_listing *listing)
{
    const struct file_summary *summary = listing->summary;
    size_t kept = summary->ooms.list.count, total = (size_t)count_ooms(summary),
           most = listing->most;
    bool is_grouped = report_is_for_people(report) && MIN(total, most) > MOST_UNGROUPED;
    if (total > most)
        report_say(report, "These are the last %zu of %zu; memviz oom shows them all.", most,
                   total);
    if (is_grouped)
        write_groups(report, summary);

    for (size_t i = kept - MIN(kept, most); i < kept; i++) {
        if (!is_grouped || summary->ooms.list.items[i].savings)
            write_oom(report, listing, i);
    }
}

static uint64_t count_events(const struct file_summary *summary)
{
    uint64_t count = 0;
    for (size_t i = 0; i < summary->devices.count; i++)
        count += (uint64_t)summary->devices.items[i].event_count;
    return count;
}

/** Whether a request may have failed before the log of some device began. */
static bool starts_late(const struct file_summary *summary)
{
    for (size_t i = 0; i < summary->devices.count; i++) {
        const struct device_summary *device = &summary->devices.items[i];
        if (summary_counts_device(summary, device) && log_may_miss_oom(device))
            return true;
    }
    return false;
}

static uint64_t count_earlier_ooms(const struct file_summary *summary)
{
    uint64_t count = 0;
    for (size_t i = 0; i < summary->devices.count; i++)
        count += summary->devices.items[i].earlier_oom_count;
    return count;
}

static const char *advice_without_oom(const struct report *report,
                                      const struct file_summary *summary)
{
    if (starts_late(summary))
        return " The log starts late, so it cannot rule out an earlier OOM.";
    return report->is_in_section ? ""
                                 : " To see what held the most memory, run memviz top --at peak.";
}

void say_no_oom(struct report *report, const struct file_summary *summary)
{
    uint64_t event_count = count_events(summary);
    if (count_earlier_ooms(summary))
        report_say(report, "%s", describe_earlier_ooms(count_earlier_ooms(summary)).text);
    else if (event_count)
        report_say(report, "No OOM%s: no request failed in the log's %s event%s.%s",
                   starts_late(summary) ? " is recorded" : "", count_format(event_count).text,
                   plural(event_count), advice_without_oom(report, summary));
    else
        report_say(report, "No OOM is recorded, as %s has no history.%s",
                   producer_name(summary->producer),
                   summary->producer == PRODUCER_ALLOCATOR
                       ? " To record one, call torch.cuda.memory._record_memory_history() early in "
                         "the job."
                       : "");
}

/** Those of its log that no earlier dump of its process has. */
static size_t count_new_logged_ooms(const struct file_summary *summary)
{
    return (size_t)MIN(count_new_ooms(summary), (uint64_t)summary->ooms.list.count);
}

/** Says nothing unless a process has an OOM in more than one of its dumps, or before its log. */
static bool say_ooms_of_dumps(struct report *report, const struct file_summaries *summaries)
{
    uint64_t total = 0, logged = 0, listed = 0;
    for (size_t i = 0; i < summaries->list.count; i++) {
        const struct file_summary *summary = &summaries->list.items[i];
        total += count_new_ooms(summary);
        logged += count_new_logged_ooms(summary);
        listed += count_ooms(summary) + count_earlier_ooms(summary);
    }
    if (listed == logged)
        return false;

    report_say(report, "%s request%s failed.%s", count_format(total).text, plural(total),
               logged > 1 ? " Each is counted in the first dump that has it." : "");
    if (total > logged)
        report_say(report, "%s of them %s in no dump's log; to keep more, %s.",
                   count_format(total - logged).text, total - logged == 1 ? "is" : "are",
                   recorder_history_advice(true));
    return true;
}

static void say_which_files_failed(struct report *report, const struct file_summaries *summaries)
{
    size_t count = summaries->list.count, failed = 0, unlogged = 0, late = 0;
    for (size_t i = 0; i < count; i++) {
        const struct file_summary *summary = &summaries->list.items[i];
        failed += summary->ooms.list.count > 0;
        unlogged += !count_events(summary);
        late += !summary->ooms.list.count && count_events(summary) && starts_late(summary) &&
                !count_earlier_ooms(summary);
    }

    bool is_said = say_ooms_of_dumps(report, summaries);
    if (!is_said && failed)
        report_say(report, "Memory ran out in %zu of %zu file%s.", failed, count, plural(count));
    else if (!is_said && unlogged < count)
        report_say(report, "No OOM%s: no request failed in the logs of %zu file%s.",
                   late || unlogged ? " is recorded" : "", count - unlogged,
                   plural(count - unlogged));
    if (late)
        report_say(report,
                   "In %zu %sfile%s the log starts late, so it cannot rule out an earlier OOM.",
                   late, failed ? "other " : "", plural(late));
    if (unlogged)
        report_say(report,
                   "%zu file%s no history, so an OOM there is not recorded. To record one, "
                   "call torch.cuda.memory._record_memory_history() early in the job.",
                   unlogged, unlogged == 1 ? " has" : "s have");
}

/** A row for each file with an OOM, about its last one. */
static void write_failed_files(struct report *report, const struct job_summary *job)
{
    struct job_shape shape = job_shape(job);
    const struct column columns[] = {
        {NULL, shape.has_ranks ? "rank" : NULL, false},
        {NULL, shape.has_steps ? "step" : NULL, false},
        {NULL, shape.has_devices ? "device" : NULL, false},
        {NULL, "OOMs", false},
        {NULL, "last request", false},
        {NULL, "verdict", true},
        {NULL, "file", true},
        {NULL, "failed at", true},
    };

    report_table(report, (struct table){COLUMNS_OF(columns)});
    for (size_t i = 0; i < job->summaries.list.count; i++) {
        const struct file_summary *summary = &job->summaries.list.items[i];
        const struct explained_oom *last =
            summary->worst_device ? summary->worst_device->last_oom : NULL;
        size_t new_count = count_new_logged_ooms(summary);
        if (last && new_count)
            report_row(
                report,
                (struct cell[]){
                    rank_or_step_cell(summary->file.rank), rank_or_step_cell(summary->file.step),
                    INDEX_CELL(last->device),
                    COUNT_CELL(MIN(summary->worst_device->log.oom_count, (uint64_t)new_count)),
                    BYTES_CELL(last->oom.request), TEXT_CELL(verdict_name(last->oom.verdict)),
                    FRAME_CELL(job_short_path(job, summary->file.path)),
                    last->has_stack ? FRAME_CELL(last->site) : NO_CELL});
    }
    report_end_table(report);
}

/** People get a row for each file, and only the worst in full. */
static void write_for_people(struct report *report, struct oom_listing listing)
{
    const struct job_summary *job = listing.advisor->job;
    const struct file_summary *worst = worst_file(&job->summaries);
    bool has_oom = worst->ooms.list.count;
    if (!job_is_one_file(job)) {
        say_which_files_failed(report, &job->summaries);
        write_failed_files(report, job);
        if (has_oom)
            report_say(report,
                       "The details below are of the worst file, %s. Name another to see its own.",
                       code_of(job_short_path(job, worst->file.path)).text);
    } else if (!has_oom) {
        say_no_oom(report, worst);
    }
    listing.summary = worst;
    report_ooms(report, &listing);
}

static bool logs_are_complete(const struct file_summaries *summaries)
{
    for (size_t i = 0; i < summaries->list.count; i++) {
        if (!count_events(&summaries->list.items[i]) || starts_late(&summaries->list.items[i]))
            return false;
    }
    return true;
}

struct error *run_oom(struct command_context *context)
{
    size_t most_sites = rows_wanted(context->options, DEFAULT_OOM_SITES);
    CLEANUP(job_summary_deinit) struct job_summary job = {0};
    TRY(read_job(context,
                 (struct summary_options){SUMMARY_ADVICE, MAX(most_sites, (size_t)COMPARED_SITES),
                                          .oom_count = SIZE_MAX},
                 false, &job));
    struct job_advisor advisor;
    TRY(job_advisor_init(&advisor, &job));
    struct oom_listing listing = {&advisor, .most = SIZE_MAX, .most_sites = most_sites};

    CLEANUP(report_deinit) struct report report = begin_report(context);
    if (report_is_for_people(&report))
        write_for_people(&report, listing);

    report_array(&report, "ooms");
    for (size_t i = 0; report.format == REPORT_JSON && i < job.summaries.list.count; i++) {
        listing.summary = &job.summaries.list.items[i];
        listing.most = count_new_logged_ooms(listing.summary);
        report_ooms(&report, &listing);
    }
    report_close(&report);
    report_field(&report, "complete", BOOL_CELL(logs_are_complete(&job.summaries)));
    report_unread(&report, &job, SIZE_MAX);
    return end_report(context, &report);
}
