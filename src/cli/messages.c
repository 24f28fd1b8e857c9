#include "cli/messages.h"

#include "base/utf8.h"

static void print_parts(const char *subject, const char *level, const char *message)
{
    struct buffer line = {0};
    if (subject) {
        utf8_add_printable(&line, slice_of(subject));
        buffer_add_text(&line, ": ");
    }
    buffer_add_text(&line, level);
    utf8_add_printable(&line, slice_of(message));

    struct slice text;
    fprintf(stderr, "memviz: %s\n", buffer_finish(&line, &text) ? "out of memory" : text.data);
    buffer_deinit(&line);
}

void print_line(const char *subject, const char *message)
{
    print_parts(subject, "", message);
}

static void print_message(const char *file, const char *level, const struct error *err)
{
    char message[ERROR_MESSAGE_SIZE];
    error_describe(err, message);
    print_parts(file, level, message);
}

void print_error(const char *file, const struct error *err)
{
    print_message(file, "", err);
}

enum status print_failure(const char *file, struct error *err)
{
    if (!err)
        return STATUS_DONE;
    print_error(file, err);
    error_destroy(err);
    return STATUS_FAILED;
}

void print_warning(const struct options *options, const char *file, const struct error *warning)
{
    if (!options->quiet)
        print_message(file, warning->kind == ERROR_NOTE ? "note: " : "warning: ", warning);
}

void print_warnings(const struct options *options, const char *file,
                    const struct warnings *warnings)
{
    for (size_t i = 0; i < warnings->list.count; i++)
        print_warning(options, file, warnings->list.items[i]);
}

void print_hint(const struct options *options, const char *hint)
{
    if (!options->quiet)
        fprintf(stderr, "memviz: hint: %s\n", hint);
}
