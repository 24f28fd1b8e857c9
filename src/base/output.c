#include "base/output.h"

#include <errno.h>
#include <stdarg.h>

static void note_failure(struct output *out)
{
    out->failure = errno ? errno : EIO;
}

void output_add(struct output *out, struct slice text)
{
    if (!out->failure && text.length && fwrite(text.data, 1, text.length, out->file) != text.length)
        note_failure(out);
}

void output_text(struct output *out, const char *text)
{
    output_add(out, slice_of(text));
}

void output_format(struct output *out, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    if (!out->failure && vfprintf(out->file, format, arguments) < 0)
        note_failure(out);
    va_end(arguments);
}

void output_begin_line(struct output *out, struct slice text)
{
    output_text(out, slice_starts_with(slice_trim(text), "::") ? "\\" : "");
    output_add(out, text);
}

void output_repeat(struct output *out, const char *text, size_t times)
{
    /* Tables are padded with long runs, for which one write each would be slow. */
    char run[256];
    struct slice piece = slice_of(text);
    size_t filled = 0;
    for (; times; times--) {
        if (filled + piece.length > sizeof(run)) {
            output_add(out, (struct slice){run, filled});
            filled = 0;
        }
        memcpy(run + filled, piece.data, piece.length);
        filled += piece.length;
    }
    output_add(out, (struct slice){run, filled});
}

struct error *output_finish(struct output *out)
{
    if (!out->failure && fflush(out->file) != 0)
        note_failure(out);
    return out->failure ? error_advise(error_from_errno("write", out->failure),
                                       "make room, or choose another place")
                        : NULL;
}
