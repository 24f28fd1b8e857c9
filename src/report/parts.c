#include "report/parts.h"

#include <inttypes.h>

enum {
    SHOWN_VIAS = 2
};

struct error *with_workspace(const struct inquiry *inquiry, const struct question *question,
                             bool with_categories, workspace_task *task)
{
    struct workspace workspace = {.inquiry = inquiry, .question = question};
    struct error *err = study_init(&workspace.study, inquiry->snapshot, &question->selection);
    if (!err && with_categories)
        err = study_categorize(&workspace.study, &question->stacks->rules);
    if (!err)
        err = attribution_init(&workspace.attribution, &inquiry->snapshot->stacks, question->stacks,
                               question->by);
    if (!err)
        err = task(&workspace);

    attribution_deinit(&workspace.attribution);
    study_deinit(&workspace.study);
    return err;
}

struct error *choose_stretch(const struct workspace *workspace, struct stretch *ret)
{
    const struct question *question = workspace->question;
    *ret = (struct stretch){.from = LOG_START};
    TRY(study_choose(&workspace->study, workspace->inquiry->warnings, &ret->replay));
    if (question->has_from)
        TRY(moment_find(&question->from, MOMENT_FROM, ret->replay, &ret->from));
    TRY(moment_find(&question->to, MOMENT_TO, ret->replay, &ret->to));

    int32_t last = ret->replay->event_count - 1;
    ret->to = MIN(ret->to, last);
    if (ret->from > ret->to)
        return error_advise(error_create(ERROR_USAGE, "no event lies between --from and --to"),
                            "the log's events are 0 to %d", (int)last);
    return note_limits_of_log(ret->replay, workspace->inquiry->warnings);
}

void begin_report(struct report *report, const struct inquiry *inquiry)
{
    inquiry->on_begin(inquiry->context);
    report_init(report, inquiry->out, inquiry->format, inquiry->columns);
}

struct error *end_report(struct report *report, const struct inquiry *inquiry, struct error *err)
{
    if (!err)
        report_notes(report, inquiry->warnings);
    return report_finish(report, err);
}

/** "adam.py:174:_init_group (50%), adam.py:178:_init_group (50%)" */
static void describe_vias(const struct ranking *ranking, const struct ranked *row,
                          bool is_for_people, char *out, size_t size)
{
    bool is_before_log = row->name == ranking->attribution->before_log;
    snprintf(out, size, "%s",
             is_for_people && slice_is(row->text, LABEL_NO_FRAMES) ? "(no stack was recorded)"
                                                                   : "");

    for (size_t i = 0; i < MIN(row->via_count, (size_t)SHOWN_VIAS); i++) {
        double share = share_of(row->vias[i].bytes, row->bytes);
        if (share < (i ? 0.1 : 0.02))
            break;

        size_t used = strlen(out);
        snprintf(out + used, size - used, "%s%s",
                 i               ? ", "
                 : is_before_log ? "freed at "
                                 : "",
                 brief_of(attribution_text(ranking->attribution, row->vias[i].name)).text);
        used = strlen(out);
        if (share < 0.995)
            snprintf(out + used, size - used, " (%s%%)", real_format(100 * share, 0).text);
    }
}

static void report_vias(struct report *report, const struct ranking *ranking,
                        const struct ranked *row)
{
    report_array(report, "via");
    for (size_t i = 0; i < row->via_count; i++) {
        report_object(report, NULL);
        report_field(report, "frame",
                     FRAME_CELL(attribution_text(ranking->attribution, row->vias[i].name)));
        report_field(report, "bytes", BYTES_CELL(row->vias[i].bytes));
        report_close(report);
    }
    report_close(report);
}

uint64_t report_ranking(struct report *report, const struct ranking *ranking, uint64_t row_count,
                        const char *key, bool is_main)
{
    enum dimension by = ranking->attribution->dimension;
    const struct column columns[] = {
        {"site", NULL, true},
        {"bytes", "bytes", false},
        {NULL, "share", false},
        {NULL, "", true},
        {"count", "blocks", false},
        {NULL, dimension_name(by), true},
        {report->format == REPORT_CSV ? "via" : NULL, by < BY_CATEGORY ? "via" : "largest sites",
         true},
    };
    report_table(report, (struct table){key, is_main, COLUMNS_OF(columns)});

    struct ranked rest = {.bytes = ranking->total, .count = ranking->count};
    size_t shown = (size_t)MIN(row_count, ranking->rows.count);
    for (size_t i = 0; i < shown; i++) {
        const struct ranked *row = &ranking->rows.items[i];
        double share = share_of(row->bytes, ranking->total);
        char vias[SHOWN_VIAS * (sizeof(struct brief) + 32)];
        describe_vias(ranking, row, report_is_for_people(report), vias, sizeof(vias));

        report_open_row(report,
                        (struct cell[]){FRAME_CELL(row->text), BYTES_CELL(row->bytes),
                                        SHARE_CELL(share), BAR_CELL(share), COUNT_CELL(row->count),
                                        FRAME_CELL(row->text), TEXT_CELL(vias)});
        report_vias(report, ranking, row);
        report_close(report);
        rest.bytes -= row->bytes;
        rest.count -= row->count;
    }

    if (rest.count && report->format != REPORT_JSON) {
        char name[64];
        double share = share_of(rest.bytes, ranking->total);
        snprintf(name, sizeof(name), "(%zu more)", ranking->rows.count - shown);
        report_row(report, (struct cell[]){TEXT_CELL(name), BYTES_CELL(rest.bytes),
                                           SHARE_CELL(share), BAR_CELL(share),
                                           COUNT_CELL(rest.count), TEXT_CELL(name), NO_CELL});
    }
    report_end_table(report);
    return rest.bytes;
}

double share_of(uint64_t part, uint64_t whole)
{
    return whole ? (double)part / (double)whole : 0;
}

const char *plural(uint64_t count)
{
    return count == 1 ? "" : "s";
}

struct cell time_cell(const struct replay *replay, int32_t event)
{
    return replay->has_times ? INSTANT_CELL(replay_seconds(replay, event)) : NO_CELL;
}

struct number_text pool_name(const uint64_t pool[2])
{
    struct number_text name;
    snprintf(name.text, sizeof(name.text), "%" PRIu64 "_%" PRIu64, pool[0], pool[1]);
    return name;
}
