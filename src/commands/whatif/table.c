#include "commands/whatif/table.h"

#include "commands/settings_line.h"
#include "replay/lifetime_peaks.h"

#include <inttypes.h>
#include <stdio.h>

static struct cell limit_cell(uint64_t bytes)
{
    return bytes == NO_LIMIT ? NO_CELL : BYTES_CELL(bytes);
}

/** Capacities that differ by a few MiB can decide a run, so these are not rounded to GiB. */
static struct number_text in_mebibytes(uint64_t bytes)
{
    char shown[32];
    snprintf(shown, sizeof(shown), "%.20s MiB", count_format(bytes >> 20).text);
    return size_shown_as(bytes, shown);
}

/** As the value of --capacity. */
static struct number_text as_capacity_option(uint64_t bytes)
{
    char shown[32];
    uint64_t rounded = round_up(bytes, 1 << 20);
    snprintf(shown, sizeof(shown), "%" PRIu64 "MiB", rounded >> 20);
    return size_shown_as(rounded, shown);
}

static struct cell event_cell(int32_t event)
{
    return event == NEVER ? NO_CELL : INDEX_CELL(event);
}

static uint64_t usable_capacity(const struct whatif *whatif)
{
    return MIN(whatif->capacity.bytes, whatif->capacity.hidden_cap);
}

/** The job's peak, if the runs lack it and so cannot say whether the job fits; else 0. */
static uint64_t missed_peak(const struct whatif *whatif)
{
    return whatif->workload.final_oom == NEVER ? peak_before_log(whatif->workload.replay) : 0;
}

static void write_fields(struct report *report, const struct whatif *whatif)
{
    const struct workload *workload = &whatif->workload;
    report_field(report, "device", INDEX_CELL(workload->replay->device));
    report_field(report, "capacity", limit_cell(usable_capacity(whatif)));
    report_field(report, "exact", BOOL_CELL(whatif_is_exact(whatif)));
    report_field(report, "complete", BOOL_CELL(replay_is_complete(workload->replay)));
    if (missed_peak(whatif))
        report_field(report, "peak_before_log", BYTES_CELL(missed_peak(whatif)));
    report_field(report, "final_oom_event", event_cell(workload->final_oom));
    report_field(report, "addresses_logged", COUNT_CELL(workload->address_count));
    report_field(report, "addresses_reproduced", COUNT_CELL(whatif->check.result.same_addresses));
    report_field(report, "first_difference", event_cell(whatif->check.result.first_difference));
    report_field(report, "variable",
                 TEXT_CELL(backend_names(workload->platform.backend)->variable));
}

static const char *describe_source(const struct whatif *whatif)
{
    const struct capacity *capacity = &whatif->capacity;
    if (capacity->hidden_cap < capacity->bytes && capacity->is_cap_recorded)
        return ", as its memory fraction allows";
    if (capacity->hidden_cap < NO_LIMIT && !capacity->is_cap_recorded)
        return ", the least that its limit allowed";
    return whatif->workload.last_oom == NEVER ? ", as the device had at the dump"
                                              : ", as its OOM shows";
}

static void say_what_is_run(struct report *report, const struct whatif *whatif, bool has_capacity)
{
    const struct workload *workload = &whatif->workload;
    char batch[160] = "", ignored[120] = "", device[160] = "with no limit on memory";
    if (whatif->batch.from != whatif->batch.to)
        snprintf(batch, sizeof(batch), ", at a batch of %s in place of %s",
                 count_format(whatif->batch.to).text, count_format(whatif->batch.from).text);
    if (workload->ignored_count)
        snprintf(ignored, sizeof(ignored), ", without %s of them",
                 count_format(workload->ignored_count).text);
    if (usable_capacity(whatif) < NO_LIMIT)
        snprintf(device, sizeof(device), "with %s to reserve%s",
                 in_mebibytes(usable_capacity(whatif)).text,
                 has_capacity ? "" : describe_source(whatif));
    report_say(report, "The requests of %s, made again %s%s%s.",
               device_name(workload->replay->device).text, device, batch, ignored);
    if (missed_peak(whatif))
        report_say(
            report,
            "These runs are of the log alone. Before it begins, the job had %s allocated, so "
            "as recorded it needs at least that much.",
            size_in_prose(missed_peak(whatif)).text);
}

static const char *describe_fit(const struct whatif *whatif, const struct whatif_run *run)
{
    bool ends_in_oom = whatif->workload.final_oom != NEVER;
    if (run->order_decides_fit)
        return run_fits(&run->result) ? "probably" : "probably not";
    if (run_fits(&run->result))
        return "yes";
    return ends_in_oom && run->result.oom_event < whatif->workload.final_oom ? "no, fails earlier"
                                                                             : "no";
}

static struct size_range describe_range(const struct whatif_run *run)
{
    return size_range_in_prose(run->lowest_reserved, run->highest_reserved);
}

static const char *settings_name(const struct variant *variant)
{
    return variant->text.length ? variant->text.data : DEFAULT_SETTINGS_NAME;
}

/** Beside recorded settings that are not the defaults, a usual change is shorter than its string.
 */
static bool shows_changes(const struct whatif *whatif)
{
    return whatif->has_usual_runs && recorded_run(whatif)->variant.text.length;
}

static struct sentence name_run(const struct whatif *whatif, const struct variant *variant)
{
    struct sentence name = {"as recorded"};
    if (shows_changes(whatif) && variant->change)
        snprintf(name.text, sizeof(name.text), "%s %s",
                 strchr(variant->change, ':') ? "with" : "without", variant->change);
    else if (!shows_changes(whatif))
        snprintf(name.text, sizeof(name.text), "%s%s", settings_name(variant),
                 variant->is_recorded ? " (as recorded)" : "");
    return name;
}

static void write_run(struct report *report, const struct whatif *whatif,
                      const struct whatif_run *run)
{
    const struct run_result *result = &run->result;
    struct size_range range = describe_range(run);
    struct number_text needs = in_mebibytes(run->smallest_capacity);
    struct sentence name = name_run(whatif, &run->variant);

    report_open_row(report,
                    (struct cell[]){
                        TEXT_CELL(settings_name(&run->variant)),
                        BOOL_CELL(run->variant.is_recorded),
                        BOOL_CELL(run_fits(result)),
                        TEXT_CELL(describe_fit(whatif, run)),
                        event_cell(result->oom_event),
                        BOOL_CELL(run->order_decides_fit),
                        BYTES_CELL(result->peak_allocated),
                        BYTES_CELL(result->peak_reserved),
                        range.text[0] ? PROSE_CELL(range.text) : NO_CELL,
                        COUNT_CELL(result->retries),
                        COUNT_CELL(result->caught_ooms),
                        limit_cell(run->smallest_capacity),
                        run->smallest_capacity == NO_LIMIT ? NO_CELL : PROSE_CELL(needs.text),
                        run->largest_batch == NO_LIMIT ? NO_CELL : COUNT_CELL(run->largest_batch),
                        TEXT_CELL(name.text),
                    });
    report_array(report, "peak_reserved_range");
    report_field(report, NULL, BYTES_CELL(run->lowest_reserved));
    report_field(report, NULL, BYTES_CELL(run->highest_reserved));
    report_close(report);
    report_close(report);
}

/** Which of the columns that are often empty have something to show. */
struct shown {
    bool fit, range, batch;
};

static struct shown choose_columns(const struct whatif *whatif)
{
    struct shown shown = {.fit = usable_capacity(whatif) < NO_LIMIT};
    for (size_t i = 0; i < whatif->runs.count; i++) {
        const struct whatif_run *run = &whatif->runs.items[i];
        shown.fit |= !run_fits(&run->result);
        shown.range |= whatif->workload.final_oom == NEVER && describe_range(run).text[0];
        shown.batch |= run->largest_batch != NO_LIMIT;
    }
    return shown;
}

static void write_runs(struct report *report, const struct whatif *whatif, struct shown shown)
{
    const struct workload *workload = &whatif->workload;
    bool is_cut = workload->final_oom != NEVER;
    const char *fit = is_cut ? "past the OOM" : missed_peak(whatif) ? "the log fits" : "fits";
    const char *needs = is_cut ? "needs at least" : "needs";
    const char *batch = is_cut ? "batch at most" : "largest batch";
    const struct column columns[] = {
        {"settings", NULL, true},
        {"recorded", NULL, true},
        {"fits", NULL, true},
        {NULL, shown.fit ? fit : NULL, true},
        {"oom_event", NULL, false},
        {"order_decides_fit", NULL, true},
        {"peak_allocated", is_cut || (shown.fit && !whatif->batch.from) ? NULL : "allocated",
         false},
        {"peak_reserved", is_cut ? NULL : "reserved", false},
        {NULL, shown.range ? "range" : NULL, false},
        {"retries", shown.fit ? "retries" : NULL, false},
        {"caught_ooms", workload->caught_oom_count ? "caught OOMs" : NULL, false},
        {"smallest_capacity", NULL, false},
        {NULL, whatif->runs_once ? NULL : needs, false},
        {"largest_batch", shown.batch ? batch : NULL, false},
        {NULL, "settings", true},
    };

    report_table(report, (struct table){"runs", false, COLUMNS_OF(columns)});
    for (size_t i = 0; i < whatif->runs.count; i++)
        write_run(report, whatif, &whatif->runs.items[i]);
    report_end_table(report);
}

static void explain_columns(struct report *report, const struct whatif *whatif, struct shown shown)
{
    bool is_cut = whatif->workload.final_oom != NEVER;
    const char *sizes =
        is_cut ? "\"needs at least\" is the smallest capacity that gets past the OOM."
               : "The sizes are peaks; \"needs\" is the smallest capacity that would do.";
    if (whatif->runs_once)
        sizes = is_cut ? "Each run ends at the request that failed." : "The sizes are peaks.";

    report_say(report, "%s%s%s", sizes,
               shown.fit ? " Each retry empties the cache, and stalls the GPU." : "",
               shown.range ? " The range is over the orders in which a driver may hand out "
                             "addresses."
                           : "");
}

static void say_check(struct report *report, const struct whatif *whatif)
{
    const struct run_result *result = &whatif->check.result;
    uint64_t count = whatif->workload.address_count;
    if (repeats_log(&whatif->check))
        report_say(report,
                   "Checked: with the recorded settings, the simulator reproduces all %s "
                   "logged address%s.",
                   count_format(count).text, count == 1 ? "" : "es");
    else if (result->first_difference == NEVER)
        report_say(report,
                   "These are estimates: with the recorded settings, the simulator "
                   "reproduces %s of %s logged addresses, but does not end as the log does.",
                   count_format(result->same_addresses).text, count_format(count).text);
    else
        report_say(report,
                   "These are estimates: with the recorded settings, the simulator reproduces %s "
                   "of %s logged addresses, and first departs from the log at event %d.",
                   count_format(result->same_addresses).text, count_format(count).text,
                   (int)result->first_difference);
}

static void say_limits(struct report *report, const struct whatif *whatif)
{
    const struct workload *workload = &whatif->workload;
    if (workload->final_oom != NEVER)
        report_say(report,
                   "The log ends in an OOM, so it does not say what the job would have asked for "
                   "next. A run that gets past it may still fail later.%s",
                   whatif->batch.from
                       ? " The batch that fits can be far smaller than these: to find "
                         "it, record a whole step at a small batch."
                       : "");
    if (whatif->batch.from && whatif->batch.from == whatif->batch.to &&
        usable_capacity(whatif) == NO_LIMIT)
        report_say(report, "For the largest batch that fits, add --capacity.");
    if (whatif->batch.from)
        report_say(report, "What scales with the batch is inferred, so figures for another batch "
                           "are estimates.");
    if (capacity_usable(&whatif->capacity, &workload->settings) < usable_capacity(whatif))
        report_say(report, "The recorded per_process_memory_fraction allows only %s.",
                   in_mebibytes(capacity_usable(&whatif->capacity, &workload->settings)).text);
    if (!replay_is_complete(workload->replay))
        report_say(report,
                   "The log starts late, so these are estimates: it does not say how the "
                   "first %s came to be reserved.",
                   size_in_prose(workload->replay->start.of[RESERVED]).text);
    if (workload->retry_count && usable_capacity(whatif) == NO_LIMIT)
        report_say(report,
                   "The log has retries, so the real device was short of memory. To see "
                   "them, %s --capacity %s.",
                   report->is_in_section ? "run memviz whatif with" : "add",
                   as_capacity_option(workload->replay->peak.of[RESERVED]).text);
    if (why_not_expandable(&workload->platform))
        report_say(report, "%s", why_not_expandable(&workload->platform));
}

void report_whatif_runs(struct report *report, const struct whatif *whatif, bool has_capacity)
{
    write_fields(report, whatif);
    say_what_is_run(report, whatif, has_capacity);
    if (shows_changes(whatif))
        report_say(report, "The recorded settings are %.1000s.",
                   recorded_run(whatif)->variant.text.data);

    struct shown shown = choose_columns(whatif);
    write_runs(report, whatif, shown);
    explain_columns(report, whatif, shown);
}

void say_whatif_caveats(struct report *report, const struct whatif *whatif)
{
    say_limits(report, whatif);
    say_check(report, whatif);
}
