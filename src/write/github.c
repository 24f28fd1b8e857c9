#include "base/utf8.h"
#include "write/ci.h"

#include <inttypes.h>

#define IN_MESSAGE "%\r\n"
#define IN_PROPERTY IN_MESSAGE ":,"

/** The runner decodes just `specials`. Other control characters become spaces. */
static void add_escaped(struct buffer *out, const char *text, const char *specials)
{
    while (*text) {
        size_t length = strcspn(text, specials);
        utf8_add_printable(out, (struct slice){text, length});
        text += length;
        if (*text)
            buffer_format(out, "%%%02X", (unsigned)*text++);
    }
}

static void add_annotation(struct buffer *out, const struct test_case *test)
{
    bool is_error = test->result == TEST_FAILED || test->result == TEST_ERROR;
    buffer_add_text(out, is_error ? "::error " : "::warning ");
    if (test->path[0] && test->line) {
        buffer_add_text(out, "file=");
        add_escaped(out, test->path, IN_PROPERTY);
        buffer_format(out, ",line=%" PRIu64 ",", test->line);
    }
    buffer_add_text(out, "title=memviz ");
    add_escaped(out, test->name, IN_PROPERTY);

    buffer_add_text(out, "::");
    add_escaped(out, test->message, IN_MESSAGE);
    add_escaped(out, test->details[0] ? "\n" : "", IN_MESSAGE);
    add_escaped(out, test->details, IN_MESSAGE);
    buffer_add_byte(out, '\n');
}

struct error *write_github(struct output *out, const struct test_cases *cases, const char *summary)
{
    CLEANUP(buffer_deinit) struct buffer commands = {0};
    for (size_t i = 0; i < cases->list.count; i++) {
        if (cases->list.items[i].result != TEST_PASSED || cases->list.items[i].has_caveat)
            add_annotation(&commands, &cases->list.items[i]);
    }
    buffer_add_text(&commands, "::notice title=memviz::");
    add_escaped(&commands, summary, IN_MESSAGE);
    buffer_add_byte(&commands, '\n');

    struct slice text;
    TRY(buffer_finish(&commands, &text));
    output_add(out, text);
    return NULL;
}
