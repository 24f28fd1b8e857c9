#include "commands/browse/jumps.h"

void jump_to_peak(struct browser *browser)
{
    time_axis_go(browser->axis, browser->device->replay.peak_event[ALLOCATED]);
}

void jump_to_oom(struct browser *browser, int direction)
{
    struct time_axis *axis = browser->axis;
    const int32_t *ooms = axis->curve.ooms.items;
    size_t count = axis->curve.ooms.count, index = 0;
    if (!count) {
        browser_say(browser, "The log of %s has no OOM.",
                    device_name(browser->device->replay.device).text);
        return;
    }

    while (index < count && ooms[index] < (int64_t)axis->cursor + (direction > 0))
        index++;
    index = (index + count - (direction < 0)) % count;
    time_axis_go(axis, ooms[index]);
    browser_say(browser, "OOM %zu of %zu.%s", index + 1, count,
                browser->page == PAGE_EVENT ? "" : " Press e for the stack of the failed request.");
}

void jump_to_step(struct browser *browser, int direction)
{
    struct time_axis *axis = browser->axis;
    const struct span_list *steps = &browser->device->spans->step_spans;
    int64_t step = (int64_t)span_from(steps, axis->cursor);
    if (direction < 0 || span_at(steps, axis->cursor) != NO_INDEX)
        step += direction;

    if (!steps->list.count) {
        browser_say(browser, "No steps were found in this log.");
    } else if (step < 0 || step >= (int64_t)steps->list.count) {
        browser_say(browser, "There is no %s step.", direction > 0 ? "later" : "earlier");
    } else {
        struct span events = steps->list.items[step];
        events.last = MAX(events.first, events.last);
        time_axis_go(axis, usage_curve_highest(&axis->curve, events).event);
    }
}

void jump_to_end_of_life(struct browser *browser, int direction)
{
    const struct allocation_row *row = browser_allocation(browser);
    if (!row) {
        browser_say(browser, "First select an allocation: press 4 for the list.");
    } else if (direction < 0 && !row_is_made_in_log(row)) {
        browser_say(browser, "It was not made within the log.");
    } else if (direction > 0 && !row_is_freed_in_log(row)) {
        browser_say(browser, "It was not freed within the log.");
    } else {
        /* Its last moment is the one before its free, as it would leave the list at that. */
        browser->tables[browser->pane].followed = row->allocation;
        time_axis_go(browser->axis,
                     direction < 0 ? row->allocation->born : row->allocation->released - 1);
    }
}

struct error *jump_to_typed_moment(struct browser *browser, const char *text)
{
    char named[TYPED_SIZE + sizeof("event:")];
    snprintf(named, sizeof(named), "%s%s", is_digit(text[0]) ? "event:" : "", text);

    struct moment moment;
    if (!moment_parse(named, &moment)) {
        browser_say(browser,
                    "That is no moment. Try 187, step:2, time:1.5, annotation:NAME or end.");
        return NULL;
    }

    int32_t event;
    struct error *err =
        moment_find(&moment, MOMENT_AT, &browser->device->replay, browser->device->spans, &event);
    if (!err)
        time_axis_go(browser->axis, event);
    return browser_say_error(browser, err);
}
