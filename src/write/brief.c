#include "write/brief.h"

#include "base/utf8.h"
#include "model/profile.h"
#include "write/cpp_name.h"
#include "write/label.h"
#include <stdio.h>

static struct brief cut_brief(struct slice text)
{
    /* The end of a long path or name says more than its start. */
    struct brief brief;
    size_t room = sizeof(brief.text) - sizeof(CODE_START ELLIPSIS CODE_END);
    size_t cut = text.length - MIN(text.length, room);
    while (cut && cut < text.length && (text.data[cut] & 0xC0) == 0x80)
        cut++;
    snprintf(brief.text, sizeof(brief.text), "%s%.*s", cut ? ELLIPSIS : "",
             (int)(text.length - cut), text.data + cut);

    utf8_make_printable(brief.text);
    return brief;
}

struct brief brief_for_programs(struct slice label)
{
    struct buffer buffer = {0};
    struct label_parts parts;
    struct slice text = label;
    if (label_split(label, &parts) && !slice_ends_with(parts.file, ".py") &&
        slice_contains(parts.function, "::")) {
        shorten_cpp_name(&buffer, parts.function);
        if (buffer_finish(&buffer, &text))
            text = label;
    }

    struct brief brief = cut_brief(text);
    buffer_deinit(&buffer);
    return brief;
}

struct brief brief_of(struct slice label)
{
    return brief_for_programs(label_in_words(label));
}

struct brief short_brief_of(struct slice label)
{
    struct brief brief = brief_of(label);
    struct slice text = slice_of(brief.text);
    return names_operator(text) ? cut_brief(cpp_operator_name(text)) : brief;
}

struct brief code_of(struct slice label)
{
    struct brief code;
    snprintf(code.text, sizeof(code.text), CODE_START "%.*s" CODE_END, (int)sizeof(code.text) - 3,
             brief_of(label).text);
    return code;
}

struct brief site_in_prose(struct slice site)
{
    if (slice_is(site, LABEL_NO_FRAMES))
        return (struct brief){"memory without a stack"};
    return slice_is(site, LABEL_BEFORE_LOG) ? (struct brief){"memory older than the log"}
                                            : code_of(site);
}

void prose_make_plain(char *prose)
{
    char *end = prose;
    for (; *prose; prose++) {
        if (!strchr(CODE_START CODE_END, *prose))
            *end++ = *prose;
    }
    *end = '\0';
}
