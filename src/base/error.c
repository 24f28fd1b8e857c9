#include "base/error.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct error no_memory_error = {.kind = ERROR_NO_MEMORY, .cause = "out of memory"};

struct error *error_create(enum error_kind kind, const char *format, ...)
{
    struct error *err = calloc(1, sizeof(*err));
    if (!err)
        return &no_memory_error;

    va_list arguments;
    va_start(arguments, format);
    err->kind = kind;
    vsnprintf(err->cause, sizeof(err->cause), format, arguments);
    va_end(arguments);
    return err;
}

struct error *error_from_errno(const char *action, int number)
{
    return error_create(ERROR_SYSTEM, "cannot %s: %s", action, strerror(number));
}

struct error *error_copy_with_file(const struct error *err, const char *file)
{
    enum {
        LONGEST_NAME = ERROR_PART_SIZE * 3 / 4
    };

    struct error *copy = error_create(err->kind, "%s", err->cause);
    if (copy == &no_memory_error)
        return copy;

    size_t cut = strlen(file) - MIN(strlen(file), (size_t)LONGEST_NAME);
    snprintf(copy->place, sizeof(copy->place), "%s%.*s%s%.90s", cut ? "..." : "", LONGEST_NAME,
             file + cut, err->place[0] ? ": " : "", err->place);
    copy->is_placed = true;
    copy->file_length = cut ? strlen("...") + LONGEST_NAME : strlen(file);
    memcpy(copy->advice, err->advice, sizeof(copy->advice));
    return copy;
}

void error_destroy(struct error *err)
{
    if (err != &no_memory_error)
        free(err);
}

static bool is_editable(const struct error *err)
{
    return err && err != &no_memory_error;
}

struct error *error_advise(struct error *err, const char *format, ...)
{
    if (!is_editable(err) || err->advice[0])
        return err;

    va_list arguments;
    va_start(arguments, format);
    vsnprintf(err->advice, sizeof(err->advice), format, arguments);
    va_end(arguments);
    return err;
}

void error_set_offset(struct error *err, const char *unit, uint64_t number)
{
    if (!is_editable(err) || err->place[0])
        return;
    snprintf(err->place, sizeof(err->place), "%s %" PRIu64, unit, number);
    err->is_placed = true;
}

void error_prepend_key(struct error *err, const char *key)
{
    if (!is_editable(err) || err->is_placed)
        return;

    const char *joint = err->place[0] && err->place[0] != '[' ? "." : "";
    char path[sizeof(err->place)];
    if (snprintf(path, sizeof(path), "%s%s%s", key, joint, err->place) < (int)sizeof(path))
        memcpy(err->place, path, sizeof(path));
}

void error_prepend_index(struct error *err, size_t index)
{
    char step[32];
    snprintf(step, sizeof(step), "[%zu]", index);
    error_prepend_key(err, step);
}

void error_describe(const struct error *err, char message[ERROR_MESSAGE_SIZE])
{
    snprintf(message, ERROR_MESSAGE_SIZE, "%s%s%s%s%s", err->place, err->place[0] ? ": " : "",
             err->cause, err->advice[0] ? "; " : "", err->advice);
}
