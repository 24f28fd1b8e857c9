#include "commands/oom/messages.h"

#include "analysis/explained_messages.h"
#include "commands/oom/message_words.h"
#include "write/table/job_files.h"

#include <inttypes.h>

enum {
    DEFAULT_GROUPS = 20,
    MOST_DETAILS = 3,
};

static struct cell figure_cell(struct rounded figure)
{
    return figure.is_known ? BYTES_CELL(figure.bytes) : NO_CELL;
}

static struct cell device_cell(const struct oom_message *message)
{
    if (message->kind == MESSAGE_HOST)
        return INDEX_CELL(HOST_DEVICE);
    return message->device == UNKNOWN_DEVICE ? NO_CELL : INDEX_CELL(message->device);
}

static struct cell site_cell(struct slice site)
{
    return site.length ? FRAME_CELL(site) : NO_CELL;
}

static const char *kind_name(enum message_kind kind)
{
    static const char *const NAMES[] = {MESSAGE_KINDS(AS_TEXT)};
    return NAMES[kind];
}

/** The keys that an OOM of a snapshot has. */
static void write_shared_fields(struct report *report, const struct explained_message *explained)
{
    static const char *const UNKNOWN[] = {
        "event", "time", "stream", "largest_usable_free", "free_own_stream", "free_other_streams"};
    const struct oom_message *message = explained->message;
    const struct rounded *figures = message->figures;
    const struct message_verdict *verdict = &explained->verdict;

    report_field(report, "device", device_cell(message));
    report_field(report, "request", figure_cell(figures[FIGURE_REQUEST]));
    report_field(report, "segment_needed",
                 message->kind == MESSAGE_ALLOCATOR ? figure_cell(figures[FIGURE_REQUEST])
                                                    : NO_CELL);
    report_field(report, "device_free", figure_cell(figures[FIGURE_DEVICE_FREE]));
    report_field(report, "allocated", figure_cell(verdict->use.allocated));
    report_field(report, "active", figure_cell(figures[FIGURE_ACTIVE]));
    report_field(report, "reserved", figure_cell(verdict->use.reserved));
    report_field(report, "free_other_pools", NO_CELL);
    for (size_t i = 0; i < COUNT_OF(UNKNOWN); i++)
        report_field(report, UNKNOWN[i], NO_CELL);
    report_field(report, "verdict", TEXT_CELL(verdict_name(verdict->verdict)));
    report_field(report, "cause", TEXT_CELL(message_cause_name(verdict->cause)));
    report_field(report, "site", site_cell(explained->site));
    report_file_fields(report, &(struct job_file){message->file->path, .rank = message->rank,
                                                  .step = message->file->step});
    report_array(report, "sites");
    report_close(report);
}

static void write_own_fields(struct report *report, const struct explained_message *explained)
{
    static const char *const BACKENDS[] = {NULL, "cuda", "hip", "xpu", "npu"};
    const struct oom_message *message = explained->message;
    const struct device_use *use = &explained->verdict.use;

    report_field(report, "line", COUNT_CELL(message->line));
    report_field(report, "copies", COUNT_CELL(message->copies));
    report_field(report, "kind", TEXT_CELL(kind_name(message->kind)));
    report_field(report, "platform",
                 message->backend ? TEXT_CELL(BACKENDS[message->backend]) : NO_CELL);
    report_field(report, "capacity", figure_cell(message->figures[FIGURE_CAPACITY]));
    report_field(report, "allowed", figure_cell(message->figures[FIGURE_ALLOWED]));
    report_field(report, "unallocated", figure_cell(use->unallocated));
    report_field(report, "free_private_pools", figure_cell(message->figures[FIGURE_PRIVATE_FREE]));
    report_field(report, "outside_allocator", figure_cell(use->outside));
    report_field(report, "non_pytorch", figure_cell(use->non_pytorch));
    report_field(report, "other_processes", figure_cell(use->other_processes));

    report_array(report, "possible_verdicts");
    for (enum verdict verdict = 0; verdict < VERDICT_UNKNOWN; verdict++) {
        if (explained->verdict.possible & BIT(verdict))
            report_field(report, NULL, TEXT_CELL(verdict_name(verdict)));
    }
    report_close(report);
}

static void write_for_programs(struct report *report, const struct explained_message *explained)
{
    struct message_words words;
    describe_message(explained->message, &explained->verdict, &words);

    report_object(report, NULL);
    write_shared_fields(report, explained);
    write_own_fields(report, explained);
    report_field(report, "reason", TEXT_CELL(words.reason.text));
    report_array(report, "advice");
    for (size_t i = 0; i < words.advice_count; i++)
        report_field(report, NULL, TEXT_CELL(words.advice[i]));
    report_close(report);

    static const char *const ONLY_OF_SNAPSHOTS[] = {"caught", "least_saving",   "scales_with_batch",
                                                    "layers", "advice_details", "remarks"};
    for (size_t i = 0; i < COUNT_OF(ONLY_OF_SNAPSHOTS); i++)
        report_field(report, ONLY_OF_SNAPSHOTS[i], NO_CELL);
    report_close(report);
}

static void write_figures(struct report *report, const struct explained_message *explained)
{
    static const struct column COLUMNS[] = {{NULL, "bytes", false}, {NULL, "by the message", true}};
    const struct rounded *figures = explained->message->figures;
    const struct device_use *use = &explained->verdict.use;
    const struct {
        struct rounded figure;
        const char *name;
    } rows[] = {
        {figures[FIGURE_CAPACITY], "on the device"},
        {figures[FIGURE_ALLOWED], "allowed to this process"},
        {use->allocated, "allocated"},
        {use->unallocated, "reserved, but not allocated"},
        {figures[FIGURE_PRIVATE_FREE], "free in private pools"},
        {use->non_pytorch, "in this process, outside PyTorch's allocator"},
        {use->other_processes.bytes ? use->other_processes : (struct rounded){0},
         "in other processes"},
        {use->unnamed, use->non_pytorch.is_known
                           ? "in the driver, or in processes that are not listed"
                           : "outside the allocator, in this process or others"},
        {figures[FIGURE_DEVICE_FREE], "free in the driver"},
    };

    report_table(report, (struct table){COLUMNS_OF(COLUMNS)});
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        if (rows[i].figure.is_known)
            report_row(report,
                       (struct cell[]){BYTES_CELL(rows[i].figure.bytes), TEXT_CELL(rows[i].name)});
    }
    report_end_table(report);
}

static struct sentence describe_place(const struct oom_message *message, bool names_file)
{
    char rank[40] = "", device[40] = "";
    if (message->rank != UNNUMBERED)
        snprintf(rank, sizeof(rank), ", rank %" PRIu64, message->rank);
    if (message->device != UNKNOWN_DEVICE)
        snprintf(device, sizeof(device), ", device %" PRId32, message->device);

    struct sentence place;
    snprintf(place.text, sizeof(place.text), "line %" PRIu64 "%s%s%s%s", message->line,
             names_file ? " of " : "",
             names_file ? code_of(slice_of(file_name(message->file->path))).text : "", rank,
             device);
    return place;
}

static void say_what_failed(struct report *report, const struct explained_message *explained,
                            const char *reason)
{
    struct rounded request = explained->message->figures[FIGURE_REQUEST];
    struct slice site = explained->site, via = explained->via;
    report_say(report, "A request%s%s failed%s%s%s%s. %s", request.is_known ? " for " : "",
               request.is_known ? size_format(request.bytes).text : "", site.length ? " at " : "",
               site.length ? code_of(site).text : "", via.length ? ", in " : "",
               via.length ? code_of(via).text : "", reason);
}

static void write_details(struct report *report, const struct explained_messages *all, size_t index,
                          bool names_file)
{
    const struct explained_message *explained = &all->list.items[index];
    struct message_words words;
    describe_message(explained->message, &explained->verdict, &words);

    report_heading(report, "OOM %zu of %zu (%s): %s", index + 1, all->list.count,
                   describe_place(explained->message, names_file).text, words.verdict);
    say_what_failed(report, explained, words.reason.text);
    write_figures(report, explained);
    if (words.advice_count)
        report_say(report, "What to try:");
    for (size_t i = 0; i < words.advice_count; i++)
        report_item(report, i == 0, TEXT_CELL(words.advice[i]));
}

/** Which columns have something to show. */
struct group_shape {
    bool has_ranks, has_devices, has_sites;
};

static struct group_shape shape_of(const struct explained_messages *all)
{
    struct group_shape shape = {0};
    for (size_t i = 0; i < all->groups.count; i++) {
        const struct explained_message *last = &all->list.items[all->groups.items[i].last];
        shape.has_ranks |= last->message->rank != UNNUMBERED;
        shape.has_devices |= last->message->device != UNKNOWN_DEVICE;
        shape.has_sites |= last->site.length > 0;
    }
    return shape;
}

static void write_groups(struct report *report, const struct explained_messages *all, size_t most,
                         bool names_file)
{
    struct group_shape shape = shape_of(all);
    const struct column columns[] = {
        {NULL, shape.has_ranks ? "rank" : NULL, false},
        {NULL, shape.has_devices ? "device" : NULL, false},
        {NULL, "OOMs", false},
        {NULL, "first line", false},
        {NULL, "last request", false},
        {NULL, "verdict", true},
        {NULL, names_file ? "file" : NULL, true},
        {NULL, shape.has_sites ? "failed at" : NULL, true},
    };

    report_table(report, (struct table){COLUMNS_OF(columns)});
    for (size_t i = 0; i < MIN(all->groups.count, most); i++) {
        const struct message_group *group = &all->groups.items[i];
        const struct explained_message *last = &all->list.items[group->last];
        const struct oom_message *message = last->message;
        report_row(report,
                   (struct cell[]){rank_or_step_cell(message->rank), device_cell(message),
                                   COUNT_CELL(group->count), INDEX_CELL((int64_t)group->first_line),
                                   figure_cell(message->figures[FIGURE_REQUEST]),
                                   TEXT_CELL(message->kind >= MESSAGE_DRIVER
                                                 ? kind_name(message->kind)
                                                 : verdict_name(last->verdict.verdict)),
                                   FRAME_CELL(slice_of(file_name(message->file->path))),
                                   site_cell(last->site)});
    }
    report_end_table(report);
    if (all->groups.count > most)
        report_say(report, "These are the first %zu of %s groups; --rows shows more.", most,
                   count_format(all->groups.count).text);
}

static void say_refusals(struct report *report, const struct oom_log *log)
{
    if (log->refusal_count)
        report_say(report,
                   "PyTorch warns %s time%s that the driver refused it memory. That alone is no "
                   "OOM, as it then frees its cache and tries again, but the device was close to "
                   "full.",
                   count_format(log->refusal_count).text, plural(log->refusal_count));
}

static void write_for_people(struct report *report, const struct oom_log *log,
                             const struct explained_messages *all, size_t most_groups)
{
    bool names_file = log->file_count > 1;
    size_t count = all->list.count, examples[MOST_DETAILS];
    size_t example_count = choose_examples(all, MOST_DETAILS, examples);
    if (!count)
        report_say(report, "The text has no out-of-memory error%s.",
                   log->messages.count ? " of that device" : "");
    else if (names_file)
        report_say(report, "Memory ran out in %zu of %zu logs.", all->failed_file_count,
                   log->file_count);

    if (count > 1) {
        report_say(report, "There are %s out-of-memory errors. %s", count_format(count).text,
                   example_count > 1
                       ? "Below is the last one of each cause, for up to three causes."
                       : "They have one cause, and the last is explained below.");
        write_groups(report, all, most_groups, names_file);
    }
    say_refusals(report, log);
    for (size_t i = 0; i < example_count; i++)
        write_details(report, all, examples[i], names_file);

    /* The kinds that a snapshot can explain come first. */
    const struct oom_message *best = NULL;
    for (size_t i = 0; i < example_count; i++) {
        const struct oom_message *message = all->list.items[examples[i]].message;
        best = !best || message->kind < best->kind ? message : best;
    }
    if (best)
        say_limits_of_text(report, best);
}

static void write_unread(struct report *report, const struct unread_logs *unread)
{
    if (unread->list.count)
        report_say(report, "%zu log%s could not be read to the end, so errors may be missing.",
                   unread->list.count, plural(unread->list.count));

    report_array(report, "unreadable");
    for (size_t i = 0; i < unread->list.count; i++) {
        char message[ERROR_MESSAGE_SIZE];
        error_describe(&unread->list.items[i].failure, message);
        report_object(report, NULL);
        report_field(report, "file", TEXT_CELL(file_name(unread->list.items[i].file->path)));
        report_field(report, "error", TEXT_CELL(message));
        report_close(report);
    }
    report_close(report);
}

struct error *write_messages(struct command_context *context, const struct oom_log *log,
                             const struct unread_logs *unread)
{
    CLEANUP(explained_messages_deinit) struct explained_messages all = {0};
    TRY(explain_messages(log, &context->options->query, &all));

    CLEANUP(report_deinit) struct report report = begin_report(context);
    if (report_is_for_people(&report))
        write_for_people(&report, log, &all, rows_wanted(context->options, DEFAULT_GROUPS));

    report_field(&report, "source", TEXT_CELL("text"));
    report_array(&report, "ooms");
    for (size_t i = 0; report.format == REPORT_JSON && i < all.list.count; i++)
        write_for_programs(&report, &all.list.items[i]);
    report_close(&report);

    /* A job need not print an OOM that it catches. */
    report_field(&report, "complete", BOOL_CELL(false));
    report_field(&report, "refusal_warnings", COUNT_CELL(log->refusal_count));
    write_unread(&report, unread);
    return end_report(context, &report);
}
