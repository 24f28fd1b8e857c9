#include "cli/options/suggest.h"

#include "base/common.h"

enum {
    LONGEST_WORD = 32,
    MOST_EDITS = 2,
    LETTERS_PER_EDIT = 3,
    SHORTEST_PREFIX = 4
};

/** Whether the first `i` bytes of `a` and the first `j` of `b` end in the same two, swapped. */
static bool ends_swapped(struct slice a, size_t i, struct slice b, size_t j)
{
    return i > 1 && j > 1 && a.data[i - 1] == b.data[j - 2] && a.data[i - 2] == b.data[j - 1];
}

/** Insertions, deletions, substitutions and swaps. `b` has at most LONGEST_WORD bytes. */
static size_t edit_distance(struct slice a, struct slice b)
{
    size_t rows[3][LONGEST_WORD + 1] = {{0}};
    for (size_t j = 0; j <= b.length; j++)
        rows[0][j] = j;

    for (size_t i = 1; i <= a.length; i++) {
        size_t *row = rows[i % 3];
        const size_t *above = rows[(i + 2) % 3], *two_above = rows[(i + 1) % 3];
        row[0] = i;
        for (size_t j = 1; j <= b.length; j++) {
            size_t substitution = above[j - 1] + (a.data[i - 1] != b.data[j - 1]);
            size_t gap = MIN(above[j], row[j - 1]) + 1;
            row[j] = MIN(substitution, gap);
            if (ends_swapped(a, i, b, j))
                row[j] = MIN(row[j], two_above[j - 2] + 1);
        }
    }
    return rows[a.length % 3][b.length];
}

void suggestion_consider(struct suggestion *suggestion, const char *candidate)
{
    struct slice typed = suggestion->typed;
    if (typed.length > LONGEST_WORD)
        return;

    size_t distance = edit_distance(slice_of(candidate), typed);
    if (typed.length >= SHORTEST_PREFIX && strncmp(candidate, typed.data, typed.length) == 0)
        distance = 1;

    size_t letters = typed.length - (slice_starts_with(typed, "--") ? 2 : 0);
    if (distance <= MOST_EDITS && distance * LETTERS_PER_EDIT <= letters &&
        (!suggestion->best || distance < suggestion->distance)) {
        suggestion->best = candidate;
        suggestion->distance = distance;
    }
}
