#include "cli/options/values.h"

#include "base/utf8.h"
#include "cli/options/options.h"
#include "watch/signals.h"

#include <ctype.h>
#include <errno.h>

struct choice_list list_choices(const char *choices)
{
    struct choice_list list = {""};
    for (struct slice rest = slice_of(choices); rest.length;) {
        struct slice choice = slice_split(&rest, '|');
        size_t used = strlen(list.text);
        snprintf(list.text + used, sizeof(list.text) - used, "%s%.*s",
                 !used         ? ""
                 : rest.length ? ", "
                               : " or ",
                 (int)choice.length, choice.data);
    }
    return list;
}

static struct error *refuse(const struct option *option, const char *value, const char *wanted)
{
    return error_advise(error_create(ERROR_USAGE, "%s cannot be '%.100s'", option->name, value),
                        "use %s", wanted);
}

static struct error *find_choice(const struct option *option, const char *value, struct slice word,
                                 unsigned *ret)
{
    *ret = 0;
    for (struct slice rest = slice_of(option->value_name); rest.length; ++*ret) {
        if (slice_compare(slice_split(&rest, '|'), word) == 0)
            return NULL;
    }
    return refuse(option, value, list_choices(option->value_name).text);
}

struct error *store_flag(const struct option *option, const char *value, void *field)
{
    (void)option, (void)value;
    *(bool *)field = true;
    return NULL;
}

struct error *store_text(const struct option *option, const char *value, void *field)
{
    (void)option;
    *(const char **)field = value;
    return NULL;
}

struct error *store_choice(const struct option *option, const char *value, void *field)
{
    _Static_assert(sizeof(enum palette) == sizeof(unsigned), "enums are stored as unsigned");
    return find_choice(option, value, slice_of(value), field);
}

/** Digits with an optional point, which may come first. */
static bool parse_number(struct slice text, double *ret)
{
    char *end;
    *ret = strtod(text.data, &end);
    return text.length && end == text.data + text.length &&
           strspn(text.data, "0123456789.") == text.length;
}

struct error *store_number(const struct option *option, const char *value, void *field)
{
    double *number = field;
    if (parse_number(slice_of(value), number) && *number >= option->lowest &&
        *number <= option->highest)
        return NULL;

    char range[64];
    snprintf(range, sizeof(range), "a number from %.20s to %.20s",
             real_format(option->lowest, 1).text, real_format(option->highest, 1).text);
    return refuse(option, value, range);
}

struct error *store_count(const struct option *option, const char *value, void *field)
{
    double number;
    TRY(store_number(option, value, &number));
    *(uint64_t *)field = (uint64_t)number;
    return strchr(value, '.') ? refuse(option, value, "a whole number") : NULL;
}

struct error *store_moment(const struct option *option, const char *value, void *field)
{
    return moment_parse(value, field)
               ? NULL
               : refuse(option, value, list_choices(option->value_name).text);
}

struct error *store_from(const struct option *option, const char *value, void *field)
{
    struct query *query = field;
    query->has_from = true;
    return store_moment(option, value, &query->from);
}

struct error *store_to(const struct option *option, const char *value, void *field)
{
    struct query *query = field;
    query->has_to = true;
    return store_moment(option, value, &query->to);
}

struct error *store_older_than(const struct option *option, const char *value, void *field)
{
    struct options *options = field;
    options->has_older_than = true;
    return duration_parse(value, &options->older_than)
               ? NULL
               : refuse(option, value, "a time such as 30s, 5m or 250ms");
}

struct error *store_address(const struct option *option, const char *value, void *field)
{
    struct options *options = field;
    bool is_decimal = !value[strspn(value, "0123456789")];
    char *end;
    errno = 0;
    options->address = strtoull(value, &end, is_decimal ? 10 : 16);
    options->has_address = true;
    return isxdigit((unsigned char)value[0]) && !*end && !errno
               ? NULL
               : refuse(option, value, "hex such as 0x7f3a00200000, or a decimal number");
}

struct error *store_interval(const struct option *option, const char *value, void *field)
{
    double *seconds = field;
    return duration_parse(value, seconds) && *seconds >= 0.001
               ? NULL
               : refuse(option, value, "a time of at least 1ms, such as 5s or 250ms");
}

struct error *store_signal(const struct option *option, const char *value, void *field)
{
    return signal_parse(value, field) ? NULL
                                      : refuse(option, value, "a name such as USR1, or a number");
}

struct error *store_size(const struct option *option, const char *value, void *field)
{
    return size_parse(value, field) ? NULL
                                    : refuse(option, value, "a size such as 500MB or 1.5GiB");
}

struct error *store_total(const struct option *option, const char *value, void *field)
{
    struct amount *total = field;
    if (amount_parse(slice_of(value), total))
        return NULL;
    *total = amount_of(0);
    return size_parse(value, &total->whole)
               ? NULL
               : refuse(option, value, "a count, or a size such as 80GiB");
}

struct error *store_factor(const struct option *option, const char *value, void *field)
{
    char *end;
    double number = strtod(value, &end);

    /* Perl also takes "1e-6" and ".5". */
    bool is_number = amount_parse(slice_of(value), field) ||
                     (!*end && number > 0 && number < 1e18 &&
                      amount_parse(slice_of(real_format(number, 9).text), field));
    return is_number && !amount_is_zero(*(struct amount *)field)
               ? NULL
               : refuse(option, value, "a number of at least 0.000000001");
}

struct error *store_min_width(const struct option *option, const char *value, void *field)
{
    struct min_width *min_width = field;
    struct slice text = slice_of(value);
    min_width->is_given = true;
    min_width->is_percent = slice_ends_with(text, "%");

    if (parse_number(slice_until(text, text.length - min_width->is_percent), &min_width->value) &&
        min_width->value <= 1e6)
        return NULL;
    return refuse(option, value, "pixels such as 0.5, or a share such as 1%");
}

struct error *store_background(const struct option *option, const char *value, void *field)
{
    static const struct {
        const char *name;
        uint32_t bottom;
    } GRADIENTS[] = {{"yellow", 0xF3EFC2},
                     {"blue", 0xDCE4FA},
                     {"green", 0xD9F0D9},
                     {"grey", 0xE4E4E6},
                     {"gray", 0xE4E4E6}};

    struct background *background = field;
    for (size_t i = 0; i < COUNT_OF(GRADIENTS); i++) {
        if (strcmp(value, GRADIENTS[i].name) == 0) {
            *background = (struct background){true, 0xF7F7F7, GRADIENTS[i].bottom};
            return NULL;
        }
    }

    uint32_t color;
    if (value[0] != '#' || strlen(value) != 7 || !utf8_parse_escape(slice_of(value + 1), 6, &color))
        return refuse(option, value, "yellow, blue, green, grey or a colour such as '#202020'");
    *background = (struct background){true, color, color};
    return NULL;
}

struct error *store_pattern(const struct option *option, const char *value, void *field)
{
    char place[128];
    snprintf(place, sizeof(place), "%s '%.100s'", option->name, value);
    return error_in_key(patterns_add(field, value), place);
}

struct error *store_device(const struct option *option, const char *value, void *field)
{
    struct selection *selection = field;
    struct integer number;
    if (!integer_parse(slice_of(value), &number) ||
        !device_from_integer(number, &selection->device))
        return refuse(option, value, "a device number, or -1 for the host");
    selection->has_device = true;
    return NULL;
}

struct error *store_stream(const struct option *option, const char *value, void *field)
{
    struct selection *selection = field;
    struct integer number;
    if (!integer_parse(slice_of(value), &number))
        return refuse(option, value, "the number in a stream_N frame");
    selection->has_stream = true;
    selection->stream = number.bits;
    return NULL;
}

struct error *store_states(const struct option *option, const char *value, void *field)
{
    struct selection *selection = field;
    struct slice rest = slice_of(value);
    do {
        enum block_state state = block_state_from_name(slice_split(&rest, ','));
        if (state == BLOCK_OTHER)
            return refuse(option, value, list_choices(option->value_name).text);
        selection->states |= BIT(state);
    } while (rest.length);
    return NULL;
}

struct error *store_levels(const struct option *option, const char *value, void *field)
{
    struct query *query = field;
    struct slice rest = slice_of(value);
    do {
        unsigned dimension;
        TRY(find_choice(option, value, slice_split(&rest, ','), &dimension));
        if (!query_has_level(query, dimension))
            query->levels[query->level_count++] = dimension;
    } while (rest.length);
    return NULL;
}

struct error *store_limit(const struct option *option, const char *value, void *field)
{
    enum limit_kind kind = limit_from_name(option->name + strlen("--"));
    return limit_parse(kind, value, field) ? NULL : refuse(option, value, limit_form(kind));
}

struct error *store_weight(const struct option *option, const char *value, void *field)
{
    struct options *options = field;
    options->has_weight = true;
    return store_choice(option, value, &options->weight);
}

struct error *store_rule_file(const struct option *option, const char *value, void *field)
{
    (void)option;
    struct options *options = field;
    return VEC_PUSH(&options->rule_files, value);
}

struct error *store_settings(const struct option *option, const char *value, void *field)
{
    (void)option;
    struct whatif_options *options = field;
    struct settings settings;
    TRY(parse_given_settings(value, &settings));
    return VEC_PUSH(&options->settings, value);
}

struct error *store_capacity(const struct option *option, const char *value, void *field)
{
    struct whatif_options *options = field;
    options->has_capacity = true;
    return size_parse(value, &options->capacity) && options->capacity >= SMALL_SEGMENT
               ? NULL
               : refuse(option, value, "a size of 2MiB or more, such as 24GiB");
}

static bool parse_batch(struct slice text, uint64_t *ret)
{
    struct integer number;
    if (!integer_parse(text, &number) || number.negative)
        return false;
    *ret = number.bits;
    return *ret >= 1 && *ret <= MAX_BATCH;
}

struct error *store_batch(const struct option *option, const char *value, void *field)
{
    struct whatif_options *options = field;
    struct slice to = slice_of(value), from = slice_split(&to, ':');
    return parse_batch(from, &options->batch.from) &&
                   parse_batch(strchr(value, ':') ? to : from, &options->batch.to)
               ? NULL
               : refuse(option, value, "the recorded and the wanted batch size, such as 8:4");
}
