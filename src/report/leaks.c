/* leaks: the sites that keep growing, in one file or in many. */
#include "analyze/log_notes.h"
#include "analyze/steps.h"
#include "report/job_leaks.h"
#include "report/log_leaks.h"
#include "report/reports.h"

static bool has_log(const struct digest *digest)
{
    for (size_t i = 0; i < digest->devices.count; i++) {
        if (digest->devices.items[i].event_count)
            return true;
    }
    return false;
}

/** An empty table must not pass for a clean bill, where no sentence says otherwise. */
static struct error *note_inconclusive(const struct inquiry *inquiry)
{
    const struct survey *survey = inquiry->survey;
    if (survey_is_of_one(survey) && !has_log(survey->digests.list.items))
        return warnings_add(inquiry->warnings,
                            error_no_history(survey->digests.list.items[0].producer));

    struct error *note =
        error_create(ERROR_NOTE, "%s too short to tell whether anything leaks",
                     survey_is_of_one(survey) ? "the log is" : "the logs and the series are");
    return warnings_add(inquiry->warnings,
                        error_advise(note, "record at least %d steps", FEWEST_STEPS));
}

static struct error *write_leaks(const struct inquiry *inquiry, const struct question *question,
                                 struct job_leaks *leaks)
{
    const struct survey *survey = inquiry->survey;
    TRY(job_leaks_init(leaks, &survey->digests, series_rule_of(question)));
    if (!format_is_for_people(inquiry->format) && !question->has_older_than &&
        !leaks->is_conclusive)
        TRY(note_inconclusive(inquiry));

    struct report report;
    begin_report(&report, inquiry);
    if (survey_is_of_one(survey)) {
        report_log_leaks(&report, survey->digests.list.items, question);
    } else {
        report_job_leaks(&report, survey, leaks, question, SIZE_MAX);
        report_unread(&report, survey, SIZE_MAX);
    }
    return end_report(&report, inquiry, NULL);
}

struct digest_options digest_options_for_leaks(const struct question *question)
{
    return (struct digest_options){
        .parts = DIGEST_LEAKS,
        .stacks = question->stacks,
        .leak_count = SIZE_MAX,
        .has_older_than = question->has_older_than,
        .older_than = question->older_than,
    };
}

struct error *answer_leaks(const struct inquiry *inquiry, const struct question *question)
{
    struct job_leaks leaks;
    struct error *err = write_leaks(inquiry, question, &leaks);
    job_leaks_deinit(&leaks);
    return err;
}
