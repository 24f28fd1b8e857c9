#include "write/table/figures.h"

struct cell time_cell(const struct replay *replay, int32_t event)
{
    return replay->has_times ? INSTANT_CELL(replay_seconds(replay, event)) : NO_CELL;
}

struct cell address_cell(uint64_t address)
{
    return address < INVENTED_ADDRESSES ? ADDRESS_CELL(address) : NO_CELL;
}

struct cell site_cell(struct slice site)
{
    return site.length ? FRAME_CELL(site) : NO_CELL;
}

void report_stack_field(struct report *report, const char *key, struct stack_text stack)
{
    report_array(report, key);
    for (size_t i = 0; i < stack.depth; i++)
        report_field(report, NULL, FRAME_CELL(stack.frames[i]));
    report_close(report);
}

void report_stack_items(struct report *report, struct stack_text stack)
{
    enum {
        SHOWN_FRAMES = 14
    };

    for (size_t i = 0; i < MIN(stack.depth, (size_t)SHOWN_FRAMES + 1); i++)
        report_item(report, i == 0,
                    i < SHOWN_FRAMES ? FRAME_CELL(stack.frames[i]) : TEXT_CELL("…"));
}

struct cell fragmentation_cell(const struct device_summary *device, const struct heap_usage *usage)
{
    return device->has_layout ? SHARE_CELL(heap_fragmentation(usage)) : NO_CELL;
}

void report_categories(struct report *report, const struct device_summary *device)
{
    bool is_inferred = device->has_inferred_categories;
    const struct column columns[] = {
        {"category",
         is_inferred && !device->has_recorded_categories ? "category (inferred)" : "category",
         true},
        {"end", "end", false},
        {"peak",
         device->is_peak_before_log ? "at the log's highest"
         : device->event_count      ? "at the peak"
                                    : NULL,
         false},
        {NULL, "", true},
    };

    report_field(report, "categories_inferred", BOOL_CELL(is_inferred));
    report_table(report, (struct table){"categories", false, COLUMNS_OF(columns)});
    for (size_t i = 1; i <= CATEGORY_COUNT; i++) {
        enum category category = i % CATEGORY_COUNT;
        uint64_t end = device->at_end.categories[category],
                 peak = device->at_peak.categories[category];
        if (end || peak || !report_is_for_people(report))
            report_row(report,
                       (struct cell[]){TEXT_CELL(category_name(category)), BYTES_CELL(end),
                                       BYTES_CELL(peak),
                                       BAR_CELL(share_of(peak, device->at_peak.totals.allocated))});
    }
    report_end_table(report);
    if (is_inferred && device->has_recorded_categories)
        report_say(report, "The job recorded its parameters, gradients and optimizer state, after "
                           "some of its steps and at the dump. The rest is inferred.");
}

void say_free_memory(struct report *report, const char *moment, const struct heap_usage *usage)
{
    report_say(report,
               "At %s, %s is free in %s segment%s, of which %s lies beside live blocks and "
               "cannot go back to the driver. The largest free block is %s.",
               moment, size_in_prose(usage->totals.reserved - usage->totals.active).text,
               count_format(usage->segment_count).text, plural(usage->segment_count),
               size_in_prose(usage->trapped).text, size_in_prose(usage->largest_free).text);
}
