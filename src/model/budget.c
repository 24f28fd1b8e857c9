#include "model/budget.h"

const char *limit_name(enum limit_kind kind)
{
    static const char *const NAMES[] = {LIMITS(AS_TEXT)};
    return NAMES[kind];
}

enum limit_kind limit_from_name(const char *name)
{
    enum limit_kind kind = 0;
    for (; kind < LIMIT_COUNT; kind++) {
        const char *known = limit_name(kind);
        size_t at = 0;
        while (known[at] && known[at] == (name[at] == '_' ? '-' : name[at]))
            at++;
        if (!known[at] && !name[at])
            break;
    }
    return kind;
}

static bool parse_percentage(struct slice text, struct amount *ret)
{
    struct amount percent;
    uint64_t billionths;
    if (!amount_parse(slice_trim(slice_until(text, text.length - 1)), &percent) ||
        !amount_scale(percent, BILLION / 100, &billionths))
        return false;
    *ret = (struct amount){billionths / BILLION, (uint32_t)(billionths % BILLION)};
    return true;
}

/** "0.02" is surely not meant as no bytes at all. */
static bool parse_bytes(const char *text, struct amount *ret)
{
    if (amount_parse(slice_of(text), ret))
        return !ret->billionths;
    *ret = amount_of(0);
    return size_parse(text, &ret->whole);
}

bool limit_parse(enum limit_kind kind, const char *text, struct limit *ret)
{
    *ret = (struct limit){.is_set = true};
    if (!limit_takes_value(kind))
        return true;

    bool is_percentage = slice_ends_with(slice_of(text), "%");
    ret->is_share = kind == LIMIT_FRAGMENTATION || (kind == LIMIT_GROWTH && is_percentage);
    if (!ret->is_share)
        return parse_bytes(text, &ret->value);

    bool is_number = is_percentage ? parse_percentage(slice_of(text), &ret->value)
                                   : amount_parse(slice_of(text), &ret->value);
    return is_number && (kind == LIMIT_GROWTH || amount_compare(ret->value, amount_of(1)) <= 0);
}

const char *limit_form(enum limit_kind kind)
{
    if (kind == LIMIT_FRAGMENTATION)
        return "a share of at most 100%, such as 25% or 0.25";
    if (kind == LIMIT_GROWTH)
        return "a share such as 2%, or a size such as 500MB";
    return limit_takes_value(kind) ? "a size such as 500MB or 70GiB" : "true or false";
}
