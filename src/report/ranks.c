#include "report/ranks.h"

#include "report/diff.h"
#include "report/figures.h"

enum {
    EXCESS_ROWS = 5
};

static void write_member(struct report *report, const struct survey *survey, struct member member,
                         uint64_t highest)
{
    static const struct device_digest NOTHING;
    const struct job_file *file = &member.digest->file;
    const struct device_digest *device = member.device ? member.device : &NOTHING;
    uint64_t peak = device->peak.of[ALLOCATED];

    report_row(report, (struct cell[]){
                           rank_or_step_cell(file->rank),
                           rank_or_step_cell(file->step),
                           member.device ? INDEX_CELL(device->device) : NO_CELL,
                           BYTES_CELL(peak),
                           BAR_CELL(share_of(peak, highest)),
                           BYTES_CELL(device->end.of[ALLOCATED]),
                           BYTES_CELL(device->peak.of[RESERVED]),
                           fragmentation_cell(device, &device->at_end),
                           device->log.oom_count ? COUNT_CELL(device->log.oom_count) : NO_CELL,
                           FRAME_CELL(survey_short_name(survey, file->path)),
                       });
}

void report_members(struct report *report, const struct survey *survey,
                    const struct member *members, size_t count)
{
    struct survey_shape shape = survey_shape(survey);
    const struct column columns[] = {
        {NULL, shape.has_ranks ? "rank" : NULL, false},
        {NULL, shape.has_steps ? "step" : NULL, false},
        {NULL, shape.has_devices ? "device" : NULL, false},
        {NULL, "peak", false},
        {NULL, "", true},
        {NULL, "end", false},
        {NULL, "most reserved", false},
        {NULL, "fragmented at end", false},
        {NULL, shape.has_ooms ? "OOMs" : NULL, false},
        {NULL, "file", true},
    };

    uint64_t highest = 0;
    for (size_t i = 0; i < count; i++)
        highest = MAX(highest, members[i].device ? member_peak(&members[i]) : 0);

    report_table(report, (struct table){COLUMNS_OF(columns)});
    for (size_t i = 0; i < count; i++)
        write_member(report, survey, members[i], highest);
    report_end_table(report);
}

static void write_member_fields(struct report *report, const char *key, const struct member *member)
{
    report_object(report, key);
    report_field(report, "file", TEXT_CELL(file_name(member->digest->file.path)));
    report_field(report, "rank", rank_or_step_cell(member->digest->file.rank));
    report_field(report, "step", rank_or_step_cell(member->digest->file.step));
    report_field(report, "device", INDEX_CELL(member->device->device));
    report_field(report, "peak_allocated", BYTES_CELL(member_peak(member)));
    report_close(report);
}

static void say_spread(struct report *report, const struct survey *survey,
                       const struct spread *spread)
{
    const struct member *worst = spread->members.items, *lowest = &VEC_LAST(&spread->members);
    const char *noun = spread->is_by_rank ? "rank" : "file";
    uint64_t median = member_peak(spread_median(spread));
    uint64_t range = member_peak(worst) - member_peak(lowest);

    if (spread->members.count > 1 && !range)
        report_say(report, "All %zu %ss peak at %s allocated, to the byte.", spread->members.count,
                   noun, size_format(median).text);
    else if (range)
        report_say(report,
                   "The worst of %zu %ss is %s: it peaks at %s allocated, %s above the median of "
                   "%s. The spread is %s, down to %s for %s.",
                   spread->members.count, noun, name_member(survey, *worst).text,
                   size_format(member_peak(worst)).text,
                   size_format(member_peak(worst) - median).text, size_format(median).text,
                   size_format(range).text, size_format(member_peak(lowest)).text,
                   name_member(survey, *lowest).text);
    if (!spread->has_all_peaks)
        report_say(report, "Where a file has no history, its final figures stand for its peaks.");
}

static void say_ooms(struct report *report, const struct survey *survey)
{
    struct member first = {0};
    size_t count = 0;
    for (size_t i = 0; i < survey->digests.list.count; i++) {
        const struct digest *digest = &survey->digests.list.items[i];
        const struct device_digest *device = digest_worst_device(digest);
        if (device && device->log.oom_count && !count++)
            first = (struct member){digest, device};
    }

    char others[64] = "";
    if (count > 1)
        snprintf(others, sizeof(others), ", and in %zu more file%s", count - 1, plural(count - 1));
    if (count)
        report_say(report, "Memory ran out in %s%s.", name_member(survey, first).text, others);
}

void report_spread(struct report *report, const struct survey *survey, const struct spread *spread)
{
    if (!spread->members.count)
        return;

    const struct member *worst = spread->members.items, *lowest = &VEC_LAST(&spread->members);
    say_spread(report, survey, spread);
    say_ooms(report, survey);

    report_object(report, "spread");
    report_field(report, "by", TEXT_CELL(spread->is_by_rank ? "rank" : "file"));
    report_field(report, "count", COUNT_CELL(spread->members.count));
    report_field(report, "bytes", BYTES_CELL(member_peak(worst) - member_peak(lowest)));
    write_member_fields(report, "worst", worst);
    write_member_fields(report, "median", spread_median(spread));
    write_member_fields(report, "lowest", lowest);

    if (spread->excess.list.count)
        report_say(report, "From the peak of the median, %s, to that of the worst:",
                   name_member(survey, *spread_median(spread)).text);
    report_changes(report, &spread->excess, BY_SITE, EXCESS_ROWS);
    report_close(report);
}
