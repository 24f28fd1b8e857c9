#include "write/table/changes.h"

struct change_text describe_change(uint64_t before, uint64_t after)
{
    struct change_text out;
    uint64_t size = magnitude_of(change_between(before, after));
    char share[64] = "";
    if (before)
        snprintf(share, sizeof(share), " (%s)",
                 percent_format(share_of(size, before), size < before / 100 ? 2 : 1).text);

    if (size)
        snprintf(out.text, sizeof(out.text), "%s by %s%.30s, from %s to %s",
                 after > before ? "grew" : "shrank", size_in_prose(size).text, share,
                 size_in_prose(before).text, size_in_prose(after).text);
    else
        snprintf(out.text, sizeof(out.text), "stayed at %s", size_in_prose(after).text);
    return out;
}

/** What a list that was cut short leaves out is not known to be 0. */
static struct cell side_cell(const struct change *change, const struct site *site, bool is_count)
{
    if (!site)
        return change->is_lower_bound ? NO_CELL : is_count ? COUNT_CELL(0) : BYTES_CELL(0);
    return is_count ? COUNT_CELL(site->count) : BYTES_CELL(site->bytes);
}

static struct number_text describe_counts(const struct change *change)
{
    struct number_text out = {""};
    if (!change->is_lower_bound)
        snprintf(out.text, sizeof(out.text), "%.20s → %.20s",
                 count_format(change->before ? change->before->count : 0).text,
                 count_format(change->after ? change->after->count : 0).text);
    return out;
}

static void write_change(struct report *report, const struct change *change, uint64_t largest)
{
    struct label_parts old;
    char site[sizeof(struct short_label) + 64];
    bool has_moved = change_has_moved(change) && label_split(change->before->name, &old);
    snprintf(site, sizeof(site), "%s%s%.*s%s", code_of(change->name).text,
             has_moved ? " (was line " : "", has_moved ? (int)old.line.length : 0,
             has_moved ? old.line.data : "", has_moved ? ")" : "");

    report_row(report, (struct cell[]){
                           FRAME_CELL(change->name),
                           side_cell(change, change->before, false),
                           side_cell(change, change->after, false),
                           CHANGE_CELL(change->delta),
                           BAR_CELL(share_of(magnitude_of(change->delta), largest)),
                           side_cell(change, change->before, true),
                           side_cell(change, change->after, true),
                           TEXT_CELL(describe_counts(change).text),
                           PROSE_CELL(site),
                           has_moved ? FRAME_CELL(change->before->name) : NO_CELL,
                           change->via.length ? FRAME_CELL(change->via) : NO_CELL,
                       });
}

void report_changes(struct report *report, const struct changes *changes, enum dimension by,
                    size_t most)
{
    const struct column columns[] = {
        {"site", NULL, true},
        {"before", "before", false},
        {"after", "after", false},
        {"delta", "change", false},
        {NULL, "", true},
        {"before_count", NULL, false},
        {"after_count", NULL, false},
        {NULL, "blocks", false},
        {NULL, dimension_name(by), true},
        {"moved_from", NULL, true},
        {"via", by < BY_CATEGORY ? "via" : "largest change", true},
    };

    size_t shown = MIN(most, changes->list.count);
    int64_t other = change_between(changes->before, changes->after);
    report_table(report, (struct table){"rows", true, COLUMNS_OF(columns)});
    for (size_t i = 0; i < shown; i++) {
        write_change(report, &changes->list.items[i], magnitude_of(changes->list.items[0].delta));
        other -= changes->list.items[i].delta;
    }

    char name[64] = "(the rest)";
    if (shown < changes->list.count)
        snprintf(name, sizeof(name), "(%zu more)", changes->list.count - shown);
    if ((other || shown < changes->list.count) && report_is_for_people(report))
        report_row(report, (struct cell[COUNT_OF(columns)]){
                               [3] = CHANGE_CELL(other), [8] = TEXT_CELL(name)});
    report_end_table(report);
    report_field(report, "other", CHANGE_CELL(other));
}
