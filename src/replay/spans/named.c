#include "replay/spans/named.h"

#include "base/utf8.h"

#include <inttypes.h>
#include <stdio.h>

enum {
    LISTED_NAMES = 4
};

struct error *find_numbered_step(const struct spans *spans, uint64_t number, struct span_list *ret)
{
    struct number_text device = device_name(spans->replay->device);
    if (number < spans->steps.count)
        return VEC_PUSH(&ret->list, spans->step_spans.list.items[number]);
    if (!spans->steps.count)
        return error_advise(error_create(ERROR_USAGE, "the log of %s shows no steps", device.text),
                            "name the moment as peak or event:N");
    return error_advise(
        error_create(ERROR_USAGE, "the log of %s has no step %" PRIu64, device.text, number),
        "its steps are 0 to %zu", spans->steps.count - 1);
}

/** A range without events stands for the moment in which it lies. */
static struct error *add_matches(const struct spans *spans, const char *name,
                                 bool (*matches)(struct slice, const char *), struct span_list *ret)
{
    for (size_t i = 0; i < spans->annotations.count; i++) {
        const struct annotation_range *range = &spans->annotations.items[i];
        struct span events = {MIN(range->events.first, range->events.last), range->events.last};
        if (events.last < 0 ||
            !matches(snapshot_string(spans->replay->snapshot, range->name), name))
            continue;

        if (ret->list.count && events.first <= VEC_LAST(&ret->list).last)
            VEC_LAST(&ret->list).last = MAX(VEC_LAST(&ret->list).last, events.last);
        else
            TRY(VEC_PUSH(&ret->list, events));
    }
    return NULL;
}

struct name_list {
    char text[LISTED_NAMES * (sizeof(struct excerpt) + 4) + 16];
};

static struct name_list list_names(const struct spans *spans)
{
    struct name_list out = {""};
    uint32_t listed[LISTED_NAMES];
    size_t count = 0;
    for (size_t i = 0; i < spans->annotations.count; i++) {
        const struct annotation_range *range = &spans->annotations.items[i];
        bool is_new = range->events.last >= 0;
        for (size_t j = 0; j < count; j++)
            is_new = is_new && listed[j] != range->name;
        if (!is_new)
            continue;

        size_t used = strlen(out.text);
        if (count == LISTED_NAMES) {
            snprintf(out.text + used, sizeof(out.text) - used, " and more");
            break;
        }
        snprintf(out.text + used, sizeof(out.text) - used, "%s'%s'", count ? ", " : "",
                 excerpt_of(snapshot_string(spans->replay->snapshot, range->name)).text);
        listed[count++] = range->name;
    }
    return out;
}

struct error *find_named_annotation(const struct spans *spans, const char *name,
                                    struct span_list *ret)
{
    TRY(add_matches(spans, name, slice_is, ret));
    if (!ret->list.count)
        TRY(add_matches(spans, name, slice_contains, ret));
    if (ret->list.count)
        return NULL;

    struct name_list names = list_names(spans);
    struct error *err =
        error_create(ERROR_USAGE, "the log of %s has no annotation '%s'",
                     device_name(spans->replay->device).text, excerpt_of(slice_of(name)).text);
    return names.text[0] ? error_advise(err, "it has %s", names.text)
                         : error_advise(err, "PyTorch 2.5 and later record the ranges of "
                                             "torch.profiler.record_function()");
}
