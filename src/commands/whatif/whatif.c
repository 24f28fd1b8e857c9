/* whatif: the log's requests again, under other settings, on another device or at another batch. */
#include "commands/commands.h"
#include "commands/settings_line.h"
#include "commands/whatif/table.h"

/** Whether a change of settings gains enough to be worth a line: a hundredth of the memory. */
static bool is_worth_setting(const struct whatif_run *best, const struct whatif_run *recorded)
{
    if (!run_fits(&best->result))
        return false;
    return !run_fits(&recorded->result) || best->result.stalls < recorded->result.stalls ||
           best->result.peak_reserved < recorded->result.peak_reserved / 100 * 99 ||
           best->smallest_capacity < recorded->smallest_capacity / 100 * 99;
}

static const char *why_no_setting(const struct whatif *whatif)
{
    const struct whatif_run *best = whatif->runs.items;
    if (!whatif->check.repeats_end)
        return "No setting is advised, as the simulator cannot repeat how the log ends.";
    if (is_worth_setting(best, recorded_run(whatif)))
        return NULL;
    if (run_fits(&best->result))
        return "None of these settings does much better than the recorded ones.";
    if (whatif->capacity.is_of_log && whatif->workload.oom.cause == CAUSE_LIMIT)
        return "None of these settings is enough. The device had room, but a limit such as a "
               "memory "
               "fraction refused it: see memviz oom.";
    return "None of these settings is enough. To hold less, try --batch or --ignore, or see memviz "
           "oom.";
}

static void say_best(struct report *report, const struct whatif *whatif)
{
    const struct whatif_run *best = whatif->runs.items, *recorded = recorded_run(whatif);
    const struct platform *platform = &whatif->workload.platform;
    if (why_no_setting(whatif)) {
        report_say(report, "%s", why_no_setting(whatif));
        return;
    }

    bool turns_on = best->variant.settings.expandable_segments &&
                    !recorded->variant.settings.expandable_segments;
    report_say(report, "To use the best of them, run this before the job.%s",
               settings_caveats(platform, turns_on).text);
    report_command(report, settings_line(platform, best->variant.text).text);
}

struct error *run_whatif(struct command_context *context)
{
    const struct options *options = context->options;
    TRY(analyse_only_file(context, READ_HISTORY));
    CLEANUP(whatif_deinit) struct whatif whatif = {0};
    TRY(whatif_init(&whatif, &context->analysis, &options->whatif, (size_t)options->workers));
    if (!patterns_are_empty(&options->query.stacks.ignore) && !whatif.workload.ignored_count)
        TRY(ADD_NOTE(&context->warnings, "--ignore matches no allocation"));

    CLEANUP(report_deinit) struct report report = begin_report(context);
    report_whatif_runs(&report, &whatif, options->whatif.has_capacity);
    if (whatif.has_usual_runs)
        say_best(&report, &whatif);
    say_whatif_caveats(&report, &whatif);
    return end_report(context, &report);
}
