#include "cli/messages.h"

#include "base/utf8.h"

static void print_parts(const char *about, const char *level, const char *message)
{
    CLEANUP(buffer_deinit) struct buffer line = {0};
    if (about) {
        utf8_add_printable(&line, slice_of(about));
        buffer_add_text(&line, ": ");
    }
    buffer_add_text(&line, level);
    utf8_add_printable(&line, slice_of(message));

    struct slice text;
    fprintf(stderr, "memviz: %s\n", buffer_finish(&line, &text) ? "out of memory" : text.data);
}

void print_line(const char *about, const char *message)
{
    print_parts(about, "", message);
}

/** The file comes first, whether the caller or the error names it. */
static void print_message(const char *file, const char *level, const struct error *err)
{
    char message[ERROR_MESSAGE_SIZE];
    error_describe(err, message);
    if (!err->file_length) {
        print_parts(file, level, message);
        return;
    }

    message[err->file_length] = '\0';
    print_parts(message, level, message + err->file_length + strlen(": "));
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
