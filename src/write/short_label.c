#include "write/short_label.h"

#include "base/utf8.h"
#include "model/profile.h"
#include "write/cpp_name.h"
#include "write/label.h"
#include "write/prose_size.h"
#include <stdio.h>

static struct short_label cut_label(struct slice text)
{
    /* The end of a long path or name says more than its start. */
    struct short_label shortened;
    size_t room = sizeof(shortened.text) - sizeof(CODE_START ELLIPSIS CODE_END);
    size_t cut = text.length - MIN(text.length, room);
    while (cut && cut < text.length && (text.data[cut] & 0xC0) == 0x80)
        cut++;
    char *end = stpcpy(shortened.text, cut ? ELLIPSIS : "");
    memcpy(end, text.data + cut, text.length - cut);
    end[text.length - cut] = '\0';

    utf8_make_printable(shortened.text);
    return shortened;
}

static struct short_label shorten_function(struct slice function)
{
    CLEANUP(buffer_deinit) struct buffer buffer = {0};
    struct slice text;
    shorten_cpp_name(&buffer, function);
    return cut_label(buffer_finish(&buffer, &text) ? function : text);
}

struct short_label short_label_for_programs(struct slice label)
{
    struct label_parts parts;
    bool is_cpp = label_split(label, &parts) && !slice_ends_with(parts.file, ".py") &&
                  slice_contains(parts.function, "::");
    return is_cpp ? shorten_function(parts.function) : cut_label(label);
}

struct short_label short_label_of(struct slice label)
{
    /* With --by function or --granularity function, a label has no line. */
    struct slice function = label, file = slice_split(&function, ':');
    struct label_parts parts;
    if (!label_split(label, &parts) && slice_contains(function, "::") &&
        slice_contains(function, "(") && function.data[0] != ':' && !slice_ends_with(file, ".py"))
        return shorten_function(function);
    return short_label_for_programs(label_in_words(label));
}

struct short_label shortest_label_of(struct slice label)
{
    struct short_label shortened = short_label_of(label);
    struct slice text = slice_of(shortened.text);
    return names_operator(text) ? cut_label(cpp_operator_name(text)) : shortened;
}

struct short_label code_of(struct slice label)
{
    struct short_label code;
    snprintf(code.text, sizeof(code.text), CODE_START "%.*s" CODE_END, (int)sizeof(code.text) - 3,
             short_label_of(label).text);
    return code;
}

struct short_label site_in_prose(struct slice site)
{
    if (slice_is(site, LABEL_NO_FRAMES))
        return (struct short_label){"memory without a stack"};
    return slice_is(site, LABEL_BEFORE_LOG) ? (struct short_label){"memory older than the log"}
                                            : code_of(site);
}

void prose_make_plain(char *prose)
{
    prose_unmark_sizes(prose);
    char *end = prose;
    for (; *prose; prose++) {
        if (!strchr(CODE_START CODE_END, *prose))
            *end++ = *prose;
    }
    *end = '\0';
}
