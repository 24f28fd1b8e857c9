/* oom: each failed request, with what filled the device and why nothing was left for it. */
#include "commands/oom/oom.h"
#include "commands/oom/words.h"
#include "replay/log_notes.h"
#include "report/reports.h"
#include "report/workspace.h"
#include "write/table/figures.h"
#include "write/table/site_table.h"

enum {
    SHOWN_SITES = 8
};

struct failure {
    size_t replay; /* An index of the study's. */
    int32_t event;
    int64_t time_us; /* Never before that of the device's previous OOM. */
};

struct inquest {
    struct workspace *workspace;
    struct report *report;
    VEC(struct failure) failures;
    VEC(struct seeker) rewinders; /* By replay. */
};

static int compare_failures(const void *left, const void *right)
{
    const struct failure *a = left, *b = right;
    if (a->time_us != b->time_us)
        return COMPARE(a->time_us, b->time_us);
    if (a->replay != b->replay)
        return COMPARE(a->replay, b->replay);
    return COMPARE(a->event, b->event);
}

static struct error *find_failures(struct inquest *inquest)
{
    const struct study *study = inquest->workspace->study;
    for (size_t i = 0; i < study->replays.count; i++) {
        const struct replay *replay = &study->replays.items[i];
        TRY(VEC_PUSH(&inquest->rewinders, (struct seeker){.replay = replay}));

        int64_t time_us = NO_TIME;
        for (int32_t event = 0; event < replay->event_count; event++) {
            if (replay->events[event].action != ACTION_OOM)
                continue;
            time_us = MAX(time_us, replay->events[event].time_us);
            TRY(VEC_PUSH(&inquest->failures, (struct failure){i, event, time_us}));
        }
    }

    VEC_SORT(&inquest->failures, compare_failures);
    return NULL;
}

static struct cell layout_cell(const struct oom *oom, uint64_t bytes)
{
    return oom->verdict == VERDICT_UNKNOWN ? NO_CELL : BYTES_CELL(bytes);
}

static void write_fields(struct report *report, const struct replay *replay, int32_t event,
                         const struct oom *oom)
{
    report_field(report, "device", INDEX_CELL(replay->device));
    report_field(report, "event", INDEX_CELL(event));
    report_field(report, "time", time_cell(replay, event));
    report_field(report, "request", BYTES_CELL(oom->request));
    report_field(report, "stream", HANDLE_CELL(oom->stream_pool.stream));
    report_field(report, "segment_needed", layout_cell(oom, oom->needed));
    report_field(report, "device_free", layout_cell(oom, oom->device_free));
    report_field(report, "allocated", BYTES_CELL(oom->totals.allocated));
    report_field(report, "active", BYTES_CELL(oom->totals.active));
    report_field(report, "reserved", BYTES_CELL(oom->totals.reserved));
    report_field(report, "largest_usable_free", layout_cell(oom, oom->largest_usable_free));
    report_field(report, "free_own_stream", layout_cell(oom, oom->own.bytes));
    report_field(report, "free_other_streams", layout_cell(oom, oom->other_streams.bytes));
    report_field(report, "free_other_pools", layout_cell(oom, oom->other_pools.bytes));
    report_field(report, "verdict", TEXT_CELL(verdict_name(oom->verdict)));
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

static struct error *write_sites(struct inquest *inquest, const struct replay *replay,
                                 const struct heap *heap)
{
    size_t row_count = rows_wanted(inquest->workspace->question, SHOWN_SITES);
    struct ranking ranking = {.attribution = &inquest->workspace->attribution};
    struct error *err = ranking_add_heap(
        &ranking, heap, &(struct selection){.has_device = true, .device = replay->device});
    if (ranking.count)
        report_say(inquest->report, "What filled the device:");
    uint64_t other;
    if (!err)
        err = report_ranking(inquest->report, &ranking, row_count, "sites", &other);
    ranking_deinit(&ranking);
    return err;
}

static void write_advice(struct report *report, const struct oom_words *words)
{
    report_say(report, "What to try:");
    report_array(report, "advice");
    for (size_t i = 0; i < words->advice_count; i++) {
        report_field(report, NULL, TEXT_CELL(words->advice[i]));
        report_item(report, i == 0, TEXT_CELL(words->advice[i]));
    }
    report_close(report);
}

/** `owner` is NULL if the event has no stack. */
static void say_what_failed(struct report *report, const struct attribution *attribution,
                            const struct attributed *owner, uint64_t request, const char *reason)
{
    char place[2 * sizeof(struct short_label) + 16] = " (it has no stack)";
    bool has_via = owner && owner->via != NO_INDEX;
    if (owner)
        snprintf(place, sizeof(place), " at %s%s%s",
                 code_of(attribution_text(attribution, owner->name)).text, has_via ? ", in " : "",
                 has_via ? code_of(attribution_text(attribution, owner->via)).text : "");
    report_say(report, "A request for %s failed%s. %s", size_format(request).text, place, reason);
}

static struct error *write_failure(struct inquest *inquest, size_t index)
{
    struct report *report = inquest->report;
    struct attribution *attribution = &inquest->workspace->attribution;
    const struct failure *failure = &inquest->failures.items[index];
    struct seeker *seeker = &inquest->rewinders.items[failure->replay];
    const struct replay *replay = seeker->replay;

    const struct heap *heap;
    struct attributed owner;
    TRY(seek_heap(seeker, failure->event, &heap));
    TRY(attribute(attribution, (struct owner){.stack = replay->events[failure->event].stack},
                  &owner));
    struct oom oom = oom_explain(replay, failure->event, heap);
    struct oom_words words = oom_words_of(&oom);
    struct slice site = attribution_text(attribution, owner.name);

    report_object(report, NULL);
    write_fields(report, replay, failure->event, &oom);
    report_field(report, "site", FRAME_CELL(site));
    report_heading(report, "OOM %zu of %zu, on %s (%s): memory was %s", index + 1,
                   inquest->failures.count, device_name(replay->device).text,
                   describe_event(replay, failure->event).text, words.verdict);
    say_what_failed(report, attribution, replay->events[failure->event].stack ? &owner : NULL,
                    oom.request, words.reason);
    write_figures(report, &oom);
    TRY(write_sites(inquest, replay, heap));
    write_advice(report, &words);
    report_close(report);
    return NULL;
}

static void write_no_failure(struct inquest *inquest)
{
    const struct study *study = inquest->workspace->study;
    uint64_t event_count = 0;
    for (size_t i = 0; i < study->replays.count; i++)
        event_count += (uint64_t)study->replays.items[i].event_count;

    if (event_count)
        report_say(inquest->report, "No OOM: no request failed in the log's %s event%s.%s",
                   count_format(event_count).text, plural(event_count),
                   inquest->report->is_in_section
                       ? ""
                       : " To see what held the most memory, run memviz top --at peak.");
    else
        report_say(inquest->report, "No OOM is recorded, as %s has no history.%s",
                   producer_name(study->snapshot->producer),
                   snapshot_has_layout(study->snapshot)
                       ? " To record one, call torch.cuda.memory._record_memory_history() early in "
                         "the job."
                       : "");
}

static struct error *write_failures(struct inquest *inquest, size_t most)
{
    TRY(find_failures(inquest));
    size_t count = inquest->failures.count;
    if (!count)
        write_no_failure(inquest);
    if (count > most)
        report_say(inquest->report, "These are the last %zu of %zu; memviz oom shows them all.",
                   most, count);

    report_array(inquest->report, "ooms");
    for (size_t i = count - MIN(count, most); i < count; i++)
        TRY(write_failure(inquest, i));
    report_close(inquest->report);
    return NULL;
}

struct error *report_ooms(struct report *report, struct workspace *workspace, size_t most)
{
    struct inquest inquest = {.workspace = workspace, .report = report};
    struct error *err = write_failures(&inquest, most);

    for (size_t i = 0; i < inquest.rewinders.count; i++)
        seeker_deinit(&inquest.rewinders.items[i]);
    VEC_DEINIT(&inquest.rewinders);
    VEC_DEINIT(&inquest.failures);
    return err;
}

static struct error *hold_inquest(struct workspace *workspace)
{
    for (size_t i = 0; i < workspace->study->replays.count; i++) {
        const struct replay *replay = &workspace->study->replays.items[i];
        if (last_oom(replay) != NEVER)
            TRY(warn_of_contradictions(replay, workspace->inquiry->warnings));
    }

    struct report report;
    begin_report(&report, workspace->inquiry);
    return end_report(&report, workspace->inquiry, report_ooms(&report, workspace, SIZE_MAX));
}

struct error *answer_oom(const struct inquiry *inquiry, const struct question *question)
{
    return with_workspace(inquiry, question, false, hold_inquest);
}
