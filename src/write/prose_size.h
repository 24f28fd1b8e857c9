/* Sizes in sentences, with marks that carry their exact bytes to a format that can show them. */
#pragma once

#include "base/number.h"

/** size_format() for prose. The marks take room, so a precision such as "%.20s" would cut them. */
struct number_text size_in_prose(uint64_t bytes);
/** The same for change_format(). */
struct number_text change_in_prose(int64_t bytes);
/** The same for a size that people see as `shown`, which is at most 24 bytes long. */
struct number_text size_shown_as(uint64_t bytes, const char *shown);

struct size_range {
    char text[2 * sizeof(struct number_text) + sizeof(" to ")];
};

/** "1.0 MiB to 2.5 MiB" for prose. Empty if people would see the same size twice. */
struct size_range size_range_in_prose(uint64_t low, uint64_t high);

/** "1,234 bytes", and "+1,234 bytes" for a change. */
struct number_text exact_size_format(uint64_t bytes);
struct number_text exact_change_format(int64_t bytes);

/** It borrows from the prose. */
struct marked_size {
    struct slice before, shown;
    struct number_text exact; /* As the two functions above spell it. */
};

/** Takes the first marked size, and the text before it, off `prose`. False if there is none. */
bool take_marked_size(struct slice *prose, struct marked_size *ret);
/** Leaves only what people see of each size. */
void prose_unmark_sizes(char *prose);
