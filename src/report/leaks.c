/* leaks: the sites that keep growing, or that hold old memory. */
#include "analyze/leaks.h"
#include "report/parts.h"

enum {
    DEFAULT_ROWS = 20,
    SHOWN_STACKS = 5,
    SHOWN_FRAMES = 14
};

struct device_steps {
    const struct replay *replay;
    size_t count; /* 0 if the log is too short to tell. */
    bool is_annotated;
};

struct audit {
    struct workspace *workspace;
    VEC(struct device_steps) devices;
    struct suspects suspects;
    size_t shown;

    /* A suspect's stack is its Python frames. */
    struct stack_options stack_options;
    struct profile profile;
    struct stack_filter filter;
};

static struct error *audit_device(struct audit *audit, const struct replay *replay)
{
    struct workspace *workspace = audit->workspace;
    const struct question *question = workspace->question;
    TRY(warn_of_contradictions(replay, workspace->inquiry->warnings));
    if (question->has_older_than && !replay->has_times)
        return error_advise(error_create(ERROR_USAGE, "the log of %s has no times",
                                         device_name(replay->device).text),
                            "leave out --older-than");

    struct steps steps;
    struct error *err = find_steps(replay, workspace->study.purposes, &steps);
    if (!err)
        err = VEC_PUSH(&audit->devices,
                       (struct device_steps){replay, steps.marks.count, steps.is_annotated});
    if (!err)
        err = question->has_older_than
                  ? find_old_memory(replay, question->older_than, &workspace->attribution,
                                    &audit->suspects)
                  : find_leaks(replay, &steps, &workspace->attribution, &audit->suspects);
    VEC_DEINIT(&steps.marks);
    return err;
}

static struct error *audit_devices(struct audit *audit)
{
    const struct workspace *workspace = audit->workspace;
    for (size_t i = 0; i < workspace->study.replays.count; i++) {
        if (workspace->study.replays.items[i].event_count)
            TRY(audit_device(audit, &workspace->study.replays.items[i]));
    }
    if (!audit->devices.count && workspace->question->has_older_than)
        return error_no_history();

    suspects_sort(&audit->suspects);
    audit->shown =
        (size_t)MIN(workspace->question->row_count ? workspace->question->row_count : DEFAULT_ROWS,
                    audit->suspects.list.count);
    audit->stack_options = *workspace->question->stacks;
    audit->stack_options.frames = FRAMES_PYTHON;
    return stack_filter_init(&audit->filter, &workspace->inquiry->snapshot->stacks,
                             &audit->stack_options, &audit->profile);
}

static struct slice site_of(const struct audit *audit, const struct suspect *suspect)
{
    return attribution_text(&audit->workspace->attribution, suspect->site);
}

static void write_answer(struct report *report, const struct audit *audit)
{
    const struct question *question = audit->workspace->question;
    size_t count = audit->suspects.list.count, judged = 0;
    uint64_t bytes = 0;
    for (size_t i = 0; i < count; i++)
        bytes += audit->suspects.list.items[i].bytes;
    for (size_t i = 0; i < audit->devices.count; i++)
        judged += audit->devices.items[i].count > 0;

    if (question->has_older_than && !count)
        report_say(report, "Nothing is known to have been live for %s.",
                   duration_format(question->older_than).text);
    else if (question->has_older_than)
        report_say(report, "%s, from %zu site%s, has been live for %s or longer.",
                   size_format(bytes).text, count, plural(count),
                   duration_format(question->older_than).text);
    else if (count)
        report_say(report, "%s keeps growing, by %s a step%s.",
                   brief_of(site_of(audit, audit->suspects.list.items)).text,
                   size_format((uint64_t)audit->suspects.list.items[0].bytes_per_step).text,
                   count > 1 ? ". The other sites below grow too" : "");
    else if (!audit->devices.count)
        report_say(report, "There is no telling, as the snapshot has no history. To record one, "
                           "call torch.cuda.memory._record_memory_history() early in the job.");
    else if (judged)
        report_say(report, "No leak: no site's live memory keeps growing from step to step.");
    else
        report_say(report,
                   "The log is too short to tell: it takes %d steps to see a leak. Record for "
                   "longer, or give _record_memory_history() a larger max_entries.",
                   FEWEST_STEPS);
}

static void write_devices(struct report *report, const struct audit *audit)
{
    static const struct column COLUMNS[] = {
        {.key = "device"}, {.key = "steps"}, {.key = "steps_annotated"}, {.key = "conclusive"}};
    bool is_by_age = audit->workspace->question->has_older_than;

    report_table(report, (struct table){"devices", false, COLUMNS_OF(COLUMNS)});
    for (size_t i = 0; i < audit->devices.count; i++) {
        const struct device_steps *device = &audit->devices.items[i];
        const struct replay *replay = device->replay;
        report_row(report,
                   (struct cell[]){INDEX_CELL(replay->device),
                                   device->count ? COUNT_CELL(device->count) : NO_CELL,
                                   BOOL_CELL(device->is_annotated), BOOL_CELL(device->count > 0)});

        struct number_text name = device_name(replay->device);
        if (is_by_age)
            report_say(
                report, "The log of %s covers %s. What is older than the log counts as that old.",
                name.text, duration_format(replay_seconds(replay, replay->event_count)).text);
        else if (device->count)
            report_say(report, "The log of %s has %s steps, by %s.", name.text,
                       count_format(device->count).text,
                       device->is_annotated ? "its annotations" : "the stacks that repeat");
        else if (audit->devices.count > 1)
            report_say(report, "The log of %s does not show %d steps.", name.text, FEWEST_STEPS);
    }
    report_end_table(report);
}

/** Innermost first. */
static struct error *write_stack(struct report *report, struct audit *audit,
                                 const struct suspect *suspect, bool is_for_people)
{
    struct filtered_stack stack;
    TRY(stack_filter_apply(&audit->filter, suspect->stack, &stack));
    struct id_list labels = intern_key_ids(&audit->profile.paths, stack.path);

    for (size_t i = 0; i < labels.count; i++) {
        struct cell frame =
            FRAME_CELL(profile_label_text(&audit->profile, labels.ids[labels.count - 1 - i]));
        if (!is_for_people)
            report_field(report, NULL, frame);
        else if (i <= SHOWN_FRAMES)
            report_item(report, i == 0, i < SHOWN_FRAMES ? frame : TEXT_CELL("…"));
    }
    return NULL;
}

static struct error *write_suspect(struct report *report, struct audit *audit,
                                   const struct suspect *suspect)
{
    const struct replay *replay = suspect->replay;
    bool is_growing = !audit->workspace->question->has_older_than;
    double age = replay->has_times ? replay_seconds(replay, replay->event_count) -
                                         replay_seconds(replay, suspect->oldest)
                                   : 0;

    report_open_row(
        report,
        (struct cell[]){FRAME_CELL(site_of(audit, suspect)), BYTES_CELL(suspect->bytes),
                        COUNT_CELL(suspect->count),
                        is_growing ? BYTES_CELL((uint64_t)suspect->bytes_per_step) : NO_CELL,
                        is_growing && replay->has_times
                            ? BYTES_CELL((uint64_t)MIN(suspect->bytes_per_second, 1e19))
                            : NO_CELL,
                        replay->has_times ? SECONDS_CELL(age) : NO_CELL,
                        COUNT_CELL((uint64_t)(replay->event_count - 1 - suspect->oldest)),
                        BOOL_CELL(suspect->oldest == LOG_START), INDEX_CELL(replay->device),
                        FRAME_CELL(site_of(audit, suspect))});
    report_array(report, "stack");
    TRY(write_stack(report, audit, suspect, false));
    report_close(report);
    report_close(report);
    return NULL;
}

static struct error *write_suspects(struct report *report, struct audit *audit)
{
    bool is_growing = !audit->workspace->question->has_older_than;
    bool has_times = audit->devices.count && audit->devices.items[0].replay->has_times;
    const struct column columns[] = {
        {"site", NULL, true},
        {"bytes", "live", false},
        {"count", "blocks", false},
        {"growth_per_step", is_growing ? "per step" : NULL, false},
        {"growth_per_second", is_growing && has_times ? "per second" : NULL, false},
        {"oldest_age_seconds", has_times ? "oldest" : NULL, false},
        {"oldest_age_events", has_times ? NULL : "oldest, in events", false},
        {"older_than_log", NULL, false},
        {"device", audit->devices.count > 1 ? "device" : NULL, false},
        {NULL, "site", true},
    };

    report_table(report, (struct table){"suspects", true, COLUMNS_OF(columns)});
    for (size_t i = 0; i < audit->shown; i++)
        TRY(write_suspect(report, audit, &audit->suspects.list.items[i]));
    report_end_table(report);
    if (audit->shown < audit->suspects.list.count)
        report_say(report, "There are %zu more; -n shows them.",
                   audit->suspects.list.count - audit->shown);

    for (size_t i = 0; is_growing && i < MIN(audit->shown, (size_t)SHOWN_STACKS); i++) {
        const struct suspect *suspect = &audit->suspects.list.items[i];
        report_say(report,
                   "The stack of %s, innermost first:", brief_of(site_of(audit, suspect)).text);
        TRY(write_stack(report, audit, suspect, true));
    }
    return NULL;
}

/** An empty table must not pass for a clean bill, where no sentence says otherwise. */
static struct error *note_if_inconclusive(const struct audit *audit)
{
    const struct inquiry *inquiry = audit->workspace->inquiry;
    if ((inquiry->format != REPORT_JSON && inquiry->format != REPORT_CSV) ||
        audit->workspace->question->has_older_than)
        return NULL;
    for (size_t i = 0; i < audit->devices.count; i++) {
        if (audit->devices.items[i].count)
            return NULL;
    }

    struct error *note =
        audit->devices.count
            ? error_advise(
                  error_create(ERROR_NOTE, "the log is too short to tell whether anything leaks"),
                  "record at least %d steps", FEWEST_STEPS)
            : error_no_history();
    return warnings_add(inquiry->warnings, note);
}

static struct error *write_audit(struct audit *audit)
{
    TRY(note_if_inconclusive(audit));
    struct report report;
    begin_report(&report, audit->workspace->inquiry);
    write_answer(&report, audit);
    struct error *err = write_suspects(&report, audit);
    write_devices(&report, audit);
    return end_report(&report, audit->workspace->inquiry, err);
}

static struct error *run_audit(struct workspace *workspace)
{
    struct audit audit = {.workspace = workspace};
    struct error *err = audit_devices(&audit);
    if (!err)
        err = write_audit(&audit);

    VEC_DEINIT(&audit.devices);
    VEC_DEINIT(&audit.suspects.list);
    stack_filter_deinit(&audit.filter);
    profile_deinit(&audit.profile);
    return err;
}

struct error *answer_leaks(const struct inquiry *inquiry, const struct question *question)
{
    return with_workspace(inquiry, question, true, run_audit);
}
