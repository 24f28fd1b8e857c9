#include "read/traceback.h"

#define BEFORE_PATH "File \""
#define BEFORE_LINE "\", line "
#define BEFORE_NAME ", in "

bool parse_traceback_frame(struct slice line, struct frame *ret)
{
    line = slice_trim(line);
    if (!slice_starts_with(line, BEFORE_PATH))
        return false;

    line = slice_from(line, strlen(BEFORE_PATH));
    size_t path_end = slice_find(line, BEFORE_LINE);
    if (path_end == SLICE_NOT_FOUND)
        return false;

    struct slice rest = slice_from(line, path_end + strlen(BEFORE_LINE));
    struct slice digits = slice_until(rest, slice_count_leading_digits(rest));
    rest = slice_from(rest, digits.length);
    if (!slice_starts_with(rest, BEFORE_NAME))
        return false;

    ret->filename = slice_until(line, path_end);
    ret->name = slice_from(rest, strlen(BEFORE_NAME));
    return integer_parse(digits, &ret->line);
}

struct error *add_traceback_frames(struct stack_table *table, struct slice text,
                                   enum frame_role role, struct frame_list *frames)
{
    while (text.length) {
        struct frame frame = {.role = role};
        if (!parse_traceback_frame(slice_split(&text, '\n'), &frame))
            continue;

        TRY(VEC_PUSH(&frames->ids, 0));
        TRY(stack_table_copy_frame(table, &frame, &VEC_LAST(&frames->ids)));
    }
    return NULL;
}
