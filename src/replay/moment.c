#include "replay/moment.h"

#include "base/utf8.h"
#include "replay/lifetime_peaks.h"
#include "replay/spans/named.h"

#include <inttypes.h>
#include <stdio.h>

static bool parse_number(struct slice text, enum moment_kind kind, struct moment *ret)
{
    struct integer number = {0};
    bool is_valid = integer_parse(text, &number) && !number.negative;
    *ret = (struct moment){.kind = kind, .number = number.bits};
    return is_valid;
}

bool moment_parse(const char *text, struct moment *ret)
{
    static const char *const NAMES[] = {[MOMENT_END] = "end",
                                        [MOMENT_PEAK] = "peak",
                                        [MOMENT_PEAK_RESERVED] = "peak-reserved",
                                        [MOMENT_OOM] = "oom",
                                        [MOMENT_START] = "start"};
    struct slice word = slice_of(text);
    for (enum moment_kind kind = 0; kind < COUNT_OF(NAMES); kind++) {
        *ret = (struct moment){.kind = kind};
        if (NAMES[kind] && slice_is(word, NAMES[kind]))
            return true;
    }

    struct slice prefix = slice_split(&word, ':');
    if (slice_is(prefix, "event") || slice_is(prefix, "step"))
        return parse_number(word, slice_is(prefix, "step") ? MOMENT_STEP : MOMENT_EVENT, ret);
    if (slice_is(prefix, "annotation")) {
        *ret = (struct moment){.kind = MOMENT_ANNOTATION, .name = word.data};
        return word.length;
    }

    /* A bare number could be an event, a step or a time. */
    ret->kind = MOMENT_TIME;
    if (slice_is(prefix, "time"))
        return word.length && duration_parse(word.data, &ret->seconds);
    return text[strspn(text, "0123456789. ")] && duration_parse(text, &ret->seconds);
}

/** The first event that is later than `seconds`; with `or_equal`, not earlier. Times have
 * microseconds. */
static int32_t first_event_after(const struct replay *replay, double seconds, bool or_equal)
{
    double limit = seconds + (or_equal ? -0.5e-6 : 0.5e-6);
    int32_t event = 0;
    while (event < replay->event_count && replay_seconds(replay, event) < limit)
        event++;
    return event;
}

static struct error *find_time(double seconds, enum moment_use use, const struct replay *replay,
                               int32_t *ret)
{
    if (!replay->has_times)
        return error_advise(error_create(ERROR_USAGE, "this log has no times"),
                            "name the moment as event:N");

    double length = replay_seconds(replay, replay->event_count);
    if (use == MOMENT_AT && seconds > length + 0.5e-6)
        return error_advise(
            error_create(ERROR_USAGE, "the log lasts only %s seconds", real_format(length, 6).text),
            "name an earlier time, or end");

    *ret = use == MOMENT_FROM ? first_event_after(replay, seconds, true)
                              : first_event_after(replay, seconds, false) - 1;
    return NULL;
}

/** The first event of the spans at which the most is allocated. */
static int32_t peak_within(const struct replay *replay, const struct span_list *spans)
{
    struct replay_cursor cursor = replay_begin(replay);
    int32_t peak = spans->list.items[0].first;
    uint64_t most = 0;
    for (size_t i = 0; i < spans->list.count; i++) {
        struct span span = spans->list.items[i];
        while (cursor.event < span.last && replay_advance(&cursor)) {
            if (cursor.event >= span.first && cursor.counters.of[ALLOCATED] > most) {
                most = cursor.counters.of[ALLOCATED];
                peak = cursor.event;
            }
        }
    }
    return peak;
}

static struct error *find_in_spans(const struct moment *moment, enum moment_use use,
                                   const struct spans *spans, int32_t *ret)
{
    AUTO_FREE struct span_list named = {0};
    TRY(moment->kind == MOMENT_STEP ? find_numbered_step(spans, moment->number, &named)
                                    : find_named_annotation(spans, moment->name, &named));
    if (use == MOMENT_AT)
        *ret = peak_within(spans->replay, &named);
    else
        *ret = use == MOMENT_FROM ? named.list.items[0].first : VEC_LAST(&named.list).last;
    return NULL;
}

struct error *moment_find(const struct moment *moment, enum moment_use use,
                          const struct replay *replay, const struct spans *spans, int32_t *ret)
{
    *ret = replay->event_count;
    switch (moment->kind) {
    case MOMENT_END:
        return NULL;
    case MOMENT_START:
        *ret = LOG_START;
        return NULL;
    case MOMENT_PEAK:
    case MOMENT_PEAK_RESERVED:
        *ret = replay->peak_event[moment->kind == MOMENT_PEAK ? ALLOCATED : RESERVED];
        return NULL;
    case MOMENT_OOM:
        *ret = replay->last_oom;
        return *ret != NEVER ? NULL
                             : error_advise(error_create(ERROR_USAGE, "the log of %s has no OOM",
                                                         device_name(replay->device).text),
                                            "use peak for the moment of the most memory");
    case MOMENT_STEP:
    case MOMENT_ANNOTATION:
        return find_in_spans(moment, use, spans, ret);
    case MOMENT_TIME:
        return find_time(moment->seconds, use, replay, ret);
    default:
        if (moment->number < (uint64_t)replay->event_count)
            *ret = (int32_t)moment->number;
        else if (use == MOMENT_AT)
            return error_advise(error_create(ERROR_USAGE, "the log of %s has no such event",
                                             device_name(replay->device).text),
                                "its events are 0 to %d", (int)replay->event_count - 1);
        return NULL;
    }
}

struct moment_text describe_event(const struct replay *replay, int32_t event)
{
    struct moment_text out = {"the start of the log"};
    if (event == replay->event_count)
        return (struct moment_text){"the end"};
    if (event != LOG_START)
        snprintf(out.text, sizeof(out.text), "event %d%s%s", (int)event,
                 replay->has_times ? ", " : "",
                 replay->has_times ? duration_format(replay_seconds(replay, event)).text : "");
    return out;
}

struct moment_text name_moment(const struct moment *moment)
{
    static const char *const NAMES[] = {[MOMENT_END] = "the end",
                                        [MOMENT_PEAK] = "the peak",
                                        [MOMENT_PEAK_RESERVED] = "the peak of reserved memory",
                                        [MOMENT_OOM] = "the OOM",
                                        [MOMENT_START] = "the start of the log"};
    struct moment_text out;
    if (moment->kind == MOMENT_EVENT || moment->kind == MOMENT_STEP)
        snprintf(out.text, sizeof(out.text), "%s %" PRIu64,
                 moment->kind == MOMENT_EVENT ? "event" : "the peak of step", moment->number);
    else if (moment->kind == MOMENT_ANNOTATION)
        snprintf(out.text, sizeof(out.text), "the peak of '%s'",
                 excerpt_of(slice_of(moment->name)).text);
    else
        snprintf(out.text, sizeof(out.text), "%s",
                 moment->kind == MOMENT_TIME ? duration_format(moment->seconds).text
                                             : NAMES[moment->kind]);
    return out;
}

struct moment_text describe_moment(const struct moment *moment, const struct replay *replay,
                                   int32_t event)
{
    struct moment_text place = describe_event(replay, event);
    if (moment->kind == MOMENT_END || moment->kind >= MOMENT_START)
        return place;

    struct moment_text name = name_moment(moment), out;
    if (moment->kind == MOMENT_PEAK && peak_is_before_log(replay, ALLOCATED))
        name = (struct moment_text){"the log's highest point"};
    if (moment->kind == MOMENT_PEAK_RESERVED && peak_is_before_log(replay, RESERVED))
        name = (struct moment_text){"the log's most reserved memory"};
    snprintf(out.text, sizeof(out.text), "%.100s (%.50s)", name.text, place.text);
    return out;
}
