#include "cli/messages.h"

#include "base/utf8.h"

static void print_message(const char *file, const char *level, const struct error *err)
{
    char message[ERROR_MESSAGE_SIZE];
    error_describe(err, message);

    struct buffer line = {0};
    if (file) {
        utf8_add_printable(&line, slice_of(file));
        buffer_add_text(&line, ": ");
    }
    buffer_add_text(&line, level);
    utf8_add_printable(&line, slice_of(message));

    struct slice text;
    fprintf(stderr, "memviz: %s\n", buffer_finish(&line, &text) ? "out of memory" : text.data);
    buffer_deinit(&line);
}

enum status print_failure(const char *file, struct error *err)
{
    if (!err)
        return STATUS_DONE;
    print_message(file, "", err);
    error_destroy(err);
    return STATUS_FAILED;
}

void print_warning(const struct request *request, const char *file, const struct error *warning)
{
    if (!request->quiet)
        print_message(file, warning->kind == ERROR_NOTE ? "note: " : "warning: ", warning);
}

void print_warnings(const struct request *request, const char *file,
                    const struct warnings *warnings)
{
    for (size_t i = 0; i < warnings->list.count; i++)
        print_warning(request, file, warnings->list.items[i]);
}

void print_hint(const struct request *request, const char *hint)
{
    if (!request->quiet)
        fprintf(stderr, "memviz: hint: %s\n", hint);
}
