#include "cli/options/suggest.h"

#include "base/common.h"

enum {
    LONGEST_WORD = 32,
    MOST_EDITS = 2,
    LETTERS_PER_EDIT = 3,
    SHORTEST_PREFIX = 4
};

/** Insertions, deletions and substitutions. `b` has at most LONGEST_WORD bytes. */
static size_t edit_distance(struct slice a, struct slice b)
{
    size_t row[LONGEST_WORD + 1];
    for (size_t j = 0; j <= b.length; j++)
        row[j] = j;

    for (size_t i = 0; i < a.length; i++) {
        size_t diagonal = row[0]++;
        for (size_t j = 1; j <= b.length; j++) {
            size_t substitution = diagonal + (a.data[i] != b.data[j - 1]);
            size_t gap = MIN(row[j], row[j - 1]) + 1;
            diagonal = row[j];
            row[j] = MIN(substitution, gap);
        }
    }
    return row[b.length];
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
