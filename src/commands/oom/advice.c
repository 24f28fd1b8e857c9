#include "commands/oom/advice.h"

#include <stdarg.h>
#include <stdio.h>

static bool comes_before(enum advice_kind kind, uint64_t bytes, const struct advice_line *other)
{
    return other->kind != ADVICE_LEAK && (kind == ADVICE_LEAK || bytes > other->bytes);
}

void advise(struct advice *advice, enum advice_kind kind, uint64_t bytes, const char *format, ...)
{
    size_t at = advice->count;
    while (at && comes_before(kind, bytes, &advice->lines[at - 1]))
        at--;
    if (!bytes || at == MAX_ADVICE)
        return;

    struct advice_line *line = &advice->lines[at];
    advice->count = MIN(advice->count + 1, (size_t)MAX_ADVICE);
    memmove(line + 1, line, (advice->count - at - 1) * sizeof(*line));
    *line = (struct advice_line){kind, .bytes = bytes};

    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line->text, sizeof(line->text), format, arguments);
    va_end(arguments);
}

void remark(struct advice *advice, const char *format, ...)
{
    if (advice->remark_count == MAX_REMARKS)
        return;

    va_list arguments;
    va_start(arguments, format);
    vsnprintf(advice->remarks[advice->remark_count++], LONGEST_ADVICE, format, arguments);
    va_end(arguments);
}

static struct sentence with_figure(const struct advice_line *line)
{
    struct sentence out;
    snprintf(out.text, sizeof(out.text), "%s: %s", size_in_prose(line->bytes).text, line->text);
    return out;
}

static void write_plain_field(struct report *report, const char *key, const char *prose,
                              const char *command)
{
    char text[2 * LONGEST_SENTENCE];
    snprintf(text, sizeof(text), "%s%s%s", prose, command[0] ? " " : "", command);
    prose_make_plain(text);
    report_field(report, key, TEXT_CELL(text));
}

static const char *command_of(const struct advice *advice, const struct advice_line *line)
{
    return line->kind == ADVICE_SETTING ? advice->command.text : "";
}

static void write_fields(struct report *report, const struct advice *advice)
{
    static const char *const KINDS[] = {ADVICE_KINDS(AS_TEXT)};
    const struct advice_line *end = advice->lines + advice->count;

    report_array(report, "advice");
    for (const struct advice_line *line = advice->lines; line < end; line++)
        write_plain_field(report, NULL, with_figure(line).text, command_of(advice, line));
    report_close(report);

    report_array(report, "advice_details");
    for (const struct advice_line *line = advice->lines; line < end; line++) {
        const char *command = command_of(advice, line);
        report_object(report, NULL);
        report_field(report, "kind", TEXT_CELL(KINDS[line->kind]));
        report_field(report, "bytes", BYTES_CELL(line->bytes));
        report_field(report, "command", command[0] ? TEXT_CELL(command) : NO_CELL);
        report_close(report);
    }
    report_close(report);

    report_array(report, "remarks");
    for (size_t i = 0; i < advice->remark_count; i++)
        write_plain_field(report, NULL, advice->remarks[i], "");
    report_close(report);
}

void report_advice(struct report *report, const struct advice *advice, size_t most)
{
    if (!report_is_for_people(report)) {
        write_fields(report, advice);
        return;
    }

    if (advice->count)
        report_say(report, "What to try, with the most that each can gain:");
    for (size_t i = 0; i < advice->count; i++) {
        /* A setting costs nothing, so it is always shown. */
        const struct advice_line *line = &advice->lines[i];
        if (i >= most && line->kind != ADVICE_SETTING)
            continue;
        report_item(report, i == 0, PROSE_CELL(with_figure(line).text));
        if (line->kind == ADVICE_SETTING)
            report_item_command(report, advice->command.text);
    }
    for (size_t i = 0; i < advice->remark_count; i++)
        report_say(report, "%s", advice->remarks[i]);
}
