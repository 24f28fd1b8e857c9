#include "commands/stats/steps.h"

#include <stdio.h>

enum {
    FIRST_PHASE_COLUMN = 3
};

static void write_fields(struct report *report, size_t number, const struct step_usage *usage)
{
    report_open_row(report,
                    (struct cell[]){COUNT_CELL(number), COUNT_CELL(usage->step.loop),
                                    TEXT_CELL(loop_kind_name(usage->loop_kind)),
                                    BOOL_CELL(usage->step.is_finished),
                                    INDEX_CELL(usage->events.first), INDEX_CELL(usage->events.last),
                                    BYTES_CELL(usage->peak), BYTES_CELL(usage->end)});
    report_array(report, "phases");
    for (enum phase phase = 0; phase < PHASE_COUNT; phase++) {
        if (!(usage->phases & BIT(phase)))
            continue;
        report_object(report, NULL);
        report_field(report, "phase", TEXT_CELL(phase_name(phase)));
        report_field(report, "peak_allocated", BYTES_CELL(usage->phase_peaks[phase]));
        report_close(report);
    }
    report_close(report);
    report_close(report);
}

static void write_for_programs(struct report *report, const struct step_usages *steps)
{
    static const struct column COLUMNS[] = {{.key = "step"},           {.key = "loop"},
                                            {.key = "kind"},           {.key = "finished"},
                                            {.key = "first_event"},    {.key = "last_event"},
                                            {.key = "peak_allocated"}, {.key = "end_allocated"}};
    report_table(report, (struct table){"steps", false, COLUMNS_OF(COLUMNS)});
    for (size_t i = 0; i < steps->list.count; i++)
        write_fields(report, i, &steps->list.items[i]);
    report_end_table(report);
}

static bool is_shown(const struct step_usages *steps, size_t index, size_t shown_count, size_t most)
{
    const struct step_usage *all = steps->list.items;
    size_t count = steps->list.count, at_each_end = MAX(most / 4, (size_t)1);
    if (count <= most || index == steps->highest || index < at_each_end ||
        index + at_each_end >= count)
        return true;
    return shown_count < most && (all[index].step.loop != all[index - 1].step.loop ||
                                  all[index].step.loop != all[index + 1].step.loop);
}

static void write_row(struct report *report, size_t number, const struct step_usage *usage)
{
    struct cell cells[FIRST_PHASE_COLUMN + PHASE_COUNT + 1] = {
        INDEX_CELL((int32_t)number), TEXT_CELL(loop_kind_name(usage->loop_kind)),
        BYTES_CELL(usage->peak), [FIRST_PHASE_COLUMN + PHASE_COUNT] = BYTES_CELL(usage->end)};
    for (enum phase phase = 0; phase < PHASE_COUNT; phase++) {
        if (usage->phases & BIT(phase))
            cells[FIRST_PHASE_COLUMN + phase] = BYTES_CELL(usage->phase_peaks[phase]);
    }
    report_row(report, cells);
}

static size_t write_table(struct report *report, const struct step_usages *steps, size_t most)
{
    struct column columns[FIRST_PHASE_COLUMN + PHASE_COUNT + 1] = {
        {NULL, "step", false},
        {NULL, steps->loop_count > 1 ? "loop" : NULL, true},
        {NULL, "peak", false},
        [FIRST_PHASE_COLUMN + PHASE_COUNT] = {NULL, "at its end", false}};
    const struct step_usage *highest = &steps->list.items[steps->highest];
    bool shows_peak = false;
    for (enum phase phase = PHASE_FORWARD; phase <= PHASE_OPTIMIZER; phase++) {
        columns[FIRST_PHASE_COLUMN + phase].title =
            steps->phases & BIT(phase) ? phase_name(phase) : NULL;
        shows_peak |= highest->phase_peaks[phase] == highest->peak;
    }

    /* So that the table fits, another phase gets a column only if the highest peak is its own. */
    for (enum phase phase = PHASE_SETUP; phase < PHASE_COUNT && !shows_peak; phase++) {
        if (highest->phase_peaks[phase] == highest->peak)
            columns[FIRST_PHASE_COLUMN + phase].title = phase_name(phase);
    }

    size_t shown = 0;
    report_table(report, (struct table){COLUMNS_OF(columns)});
    for (size_t i = 0; i < steps->list.count; i++) {
        if (is_shown(steps, i, shown, most)) {
            write_row(report, i, &steps->list.items[i]);
            shown++;
        }
    }
    report_end_table(report);
    return shown;
}

void report_steps(struct report *report, const struct step_usages *steps, size_t most)
{
    size_t count = steps->list.count;
    if (!report_is_for_people(report)) {
        write_for_programs(report, steps);
        return;
    }
    if (!count)
        return;

    char loops[64] = "";
    if (steps->loop_count > 1)
        snprintf(loops, sizeof(loops), " in %zu loops", steps->loop_count);
    report_say(report,
               "The log has %s step%s%s%s. The most that was allocated in each, and in its phases:",
               count_format(count).text, plural(count), loops,
               VEC_LAST(&steps->list).step.is_finished ? ""
               : count > 1                             ? ", of which the last is not finished"
                                                       : ", which is not finished");

    size_t shown = write_table(report, steps, most);
    if (shown < count)
        report_say(report,
                   "Step %zu is the highest. %s more are left out; %s--format json has all.",
                   steps->highest, count_format(count - shown).text,
                   report->is_in_section ? "memviz stats " : "");
}
