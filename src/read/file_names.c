#include "base/number.h"
#include "read/file_list.h"

static bool is_letter(char c)
{
    return (c | 0x20) >= 'a' && (c | 0x20) <= 'z';
}

/** Removes the number that `text` begins with, and returns it; or UNNUMBERED. */
static uint64_t take_number(struct slice *text)
{
    struct integer number;
    struct slice digits = slice_until(*text, slice_count_leading_digits(*text));
    *text = slice_from(*text, digits.length);
    return integer_parse(digits, &number) ? number.bits : UNNUMBERED;
}

/** The number after the last of `words` that has one, as in "rank3" or "step_10". */
static uint64_t number_after(struct slice path, const char *const *words)
{
    for (size_t at = path.length; at-- > 0;) {
        if (at > 0 && is_letter(path.data[at - 1]))
            continue;

        for (const char *const *word = words; *word; word++) {
            struct slice rest = slice_from(path, at);
            if (!slice_starts_with(rest, *word))
                continue;
            rest = slice_from(rest, strlen(*word));
            rest = slice_from(rest, rest.length && strchr("_-=", rest.data[0]));
            if (rest.length && is_digit(rest.data[0]))
                return take_number(&rest);
        }
    }
    return UNNUMBERED;
}

/** The number in a name that begins with `prefix`, the number and `suffix`. */
static uint64_t number_between(struct slice name, const char *prefix, const char *suffix)
{
    if (!slice_starts_with(name, prefix))
        return UNNUMBERED;
    name = slice_from(name, strlen(prefix));
    uint64_t number = take_number(&name);
    return slice_starts_with(name, suffix) ? number : UNNUMBERED;
}

static uint64_t rank_in(struct slice path)
{
    static const char *const RANK[] = {"rank", NULL}, *const TENSOR_PARALLEL[] = {"TP", NULL};

    struct slice name = slice_after_last(path, "/");
    uint64_t candidates[] = {
        number_after(name, RANK),
        number_between(name, "", "_step_"),
        number_after(name, TENSOR_PARALLEL),
        number_between(name, "snapshot_", "."),
        number_after(path, RANK),
    };
    for (size_t i = 0; i < COUNT_OF(candidates); i++) {
        if (candidates[i] != UNNUMBERED)
            return candidates[i];
    }
    return UNNUMBERED;
}

/** Removes `word` and its number from the start of `text`, and returns that; or UNNUMBERED. */
static uint64_t take_field(struct slice *text, const char *word)
{
    if (!slice_starts_with(*text, word))
        return UNNUMBERED;
    *text = slice_from(*text, strlen(word));
    return take_number(text);
}

static enum occasion occasion_of(struct slice ending)
{
    static const char *const REQUESTS[] = {"-every.", "-signal.", NULL};
    static const char *const EVENTS[] = {"-oom.", "-exit.", "-exception.", "-sigterm.", NULL};
    if (slice_starts_with(ending, "-steps."))
        return ON_STEP;
    if (slice_any(slice_starts_with, ending, REQUESTS))
        return ON_REQUEST;
    return slice_any(slice_starts_with, ending, EVENTS) ? ON_EVENT : NOT_RECORDED;
}

/** Reads "-pidP[-rankR]-stepS-N-REASON." from `rest`, which is an end of `path`. */
static struct job_file recorded_file(const char *path, struct slice rest)
{
    struct job_file file = {.path = path};
    if (take_field(&rest, "-pid") == UNNUMBERED)
        return file;

    file.process = (struct slice){path, (size_t)(rest.data - path)};
    file.rank = take_field(&rest, "-rank");
    file.step = take_field(&rest, "-step");
    if (file.step != UNNUMBERED && take_field(&rest, "-") != UNNUMBERED)
        file.occasion = occasion_of(rest);
    return file;
}

struct job_file job_file_named(const char *path)
{
    static const char *const STEP[] = {"step", "iteration", "iter", NULL};

    struct slice name = slice_after_last(slice_of(path), "/");
    for (; name.length; name = slice_from(name, 1)) {
        struct job_file file = recorded_file(path, name);
        if (file.occasion != NOT_RECORDED)
            return file;
    }
    return (struct job_file){
        .path = path, .rank = rank_in(slice_of(path)), .step = number_after(slice_of(path), STEP)};
}

struct slice reason_in_name(const char *path)
{
    struct job_file file = job_file_named(path);
    if (file.occasion == NOT_RECORDED)
        return slice_of("");

    const char *rest = path + file.process.length;
    return slice_after_last((struct slice){rest, strcspn(rest, ".")}, "-");
}
