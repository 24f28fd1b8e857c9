/*
 * The lines of one function are aligned in order, as a text diff would align them. With no source
 * at hand, two lines are alike if they hold as much, call the same things, or have shifted as far
 * as the pair before them.
 */
#include "stacks/line_mapping.h"

#include "model/profile.h"

#define NO_PARTNER SIZE_MAX
#define REMOVED " (removed)"

/* What each piece of evidence is worth. Of rival pairings, the one with the highest sum wins. */
#define SAME_LINE 3.0
#define NEAR_LINE 2.0
#define SAME_SHIFT 2.0
#define SAME_BYTES 5.0
#define SIMILAR_BYTES 2.0
#define SAME_CALLEES 4.0
#define SAME_FUNCTION 0.1

enum {
    NEAR_LINES = 3,
    MAX_CELLS = 1 << 22
};

struct line {
    const struct source_line *source_line;
    struct slice file, function;
    int64_t number;
    bool is_after;
    size_t partner; /* An index of the other side's run. */
};

/** The lines of one function on one side, in ascending order. */
struct run {
    struct line *lines;
    size_t count;
};

enum step {
    STEP_SKIP_BEFORE,
    STEP_SKIP_AFTER,
    STEP_PAIR,
};

/** The best alignment of two prefixes. */
struct cell {
    double score;
    int32_t shift; /* Of its last pair. */
    enum step step;
};

struct matcher {
    VEC(struct line) lines;
    VEC(struct cell) cells;
    struct buffer label;
    struct line_mapping *mapping;
};

void line_mapping_deinit(struct line_mapping *mapping)
{
    intern_deinit(&mapping->from);
    VEC_DEINIT(&mapping->to);
    arena_deinit(&mapping->arena);
}

struct slice line_mapping_apply(const struct line_mapping *mapping, struct slice label)
{
    uint32_t id;
    return intern_find(&mapping->from, label, &id) ? mapping->to.items[id] : label;
}

static double likeness_of_bytes(uint64_t a, uint64_t b)
{
    return a && a == b ? SAME_BYTES : SIMILAR_BYTES * share_of(MIN(a, b), MAX(a, b));
}

static double likeness_of_callees(uint64_t a, uint64_t b)
{
    if (!a || !b)
        return 0;
    if (!(a & b))
        return -SAME_CALLEES;
    return SAME_CALLEES * __builtin_popcountll(a & b) / __builtin_popcountll(a | b);
}

static double likeness_of_work(const struct line *before, const struct line *after)
{
    return likeness_of_bytes(before->source_line->bytes, after->source_line->bytes) +
           likeness_of_callees(before->source_line->callees, after->source_line->callees);
}

static double likeness(const struct line *before, const struct line *after, int64_t last_shift)
{
    int64_t shift = after->number - before->number;
    double nearness = shift == 0 ? SAME_LINE : magnitude_of(shift) <= NEAR_LINES ? NEAR_LINE : 0;
    return SAME_FUNCTION + nearness + (shift == last_shift ? SAME_SHIFT : 0) +
           likeness_of_work(before, after);
}

static struct cell best_cell(const struct cell *above, const struct cell *left,
                             const struct line *before, const struct line *after)
{
    const struct cell *diagonal = above - 1;
    struct cell best = above->score >= left->score
                           ? (struct cell){above->score, above->shift, STEP_SKIP_BEFORE}
                           : (struct cell){left->score, left->shift, STEP_SKIP_AFTER};
    struct cell pair = {diagonal->score + likeness(before, after, diagonal->shift),
                        (int32_t)(after->number - before->number), STEP_PAIR};
    return pair.score > best.score ? pair : best;
}

static void pair_up(struct run before, size_t i, struct run after, size_t j)
{
    before.lines[i].partner = j;
    after.lines[j].partner = i;
}

static struct error *align(struct matcher *matcher, struct run before, struct run after)
{
    size_t width = after.count + 1;
    TRY(VEC_RESERVE(&matcher->cells, (before.count + 1) * width));
    struct cell *cells = matcher->cells.items;

    for (size_t i = 0; i <= before.count; i++) {
        for (size_t j = 0; j <= after.count; j++) {
            struct cell *cell = &cells[i * width + j];
            *cell = i && j ? best_cell(cell - width, cell - 1, &before.lines[i - 1],
                                       &after.lines[j - 1])
                           : (struct cell){0};
        }
    }

    for (size_t i = before.count, j = after.count; i && j;) {
        enum step step = cells[i * width + j].step;
        i -= step != STEP_SKIP_AFTER;
        j -= step != STEP_SKIP_BEFORE;
        if (step == STEP_PAIR)
            pair_up(before, i, after, j);
    }
    return NULL;
}

/** A line that moved past another is out of order, so it needs better evidence. */
static void pair_leftovers(struct run before, struct run after)
{
    for (size_t i = 0; i < before.count; i++) {
        for (size_t j = 0; j < after.count && before.lines[i].partner == NO_PARTNER; j++) {
            if (after.lines[j].partner == NO_PARTNER &&
                likeness_of_work(&before.lines[i], &after.lines[j]) >= SAME_CALLEES)
                pair_up(before, i, after, j);
        }
    }
}

static struct error *add_move(struct line_mapping *mapping, struct slice from, struct slice to)
{
    uint32_t id;
    TRY(arena_copy_text(&mapping->arena, to, &to));
    TRY(intern(&mapping->from, from, &id));
    return VEC_PUSH(&mapping->to, to);
}

static bool is_number_taken(struct run after, int64_t number)
{
    for (size_t j = 0; j < after.count; j++) {
        if (after.lines[j].number == number)
            return after.lines[j].partner != NO_PARTNER;
    }
    return false;
}

static struct error *record_moves(struct matcher *matcher, struct run before, struct run after)
{
    for (const struct line *line = before.lines; line < before.lines + before.count; line++) {
        struct slice from = line->source_line->label, to = from;
        if (line->partner != NO_PARTNER) {
            to = after.lines[line->partner].source_line->label;
        } else if (is_number_taken(after, line->number)) {
            buffer_truncate(&matcher->label, 0);
            buffer_add(&matcher->label, from);
            buffer_add_text(&matcher->label, REMOVED);
            TRY(buffer_finish(&matcher->label, &to));
        }
        if (slice_compare(from, to))
            TRY(add_move(matcher->mapping, from, to));
    }
    return NULL;
}

static bool looks_unchanged(struct run before, struct run after)
{
    size_t same = 0;
    while (same < MIN(before.count, after.count) &&
           before.lines[same].number == after.lines[same].number &&
           likeness_of_work(&before.lines[same], &after.lines[same]) >= 0)
        same++;
    return same == MAX(before.count, after.count);
}

static struct error *match_function(struct matcher *matcher, struct run before, struct run after)
{
    if (!before.count || !after.count || looks_unchanged(before, after) ||
        before.count > MAX_CELLS / after.count)
        return NULL;

    TRY(align(matcher, before, after));
    pair_leftovers(before, after);
    return record_moves(matcher, before, after);
}

static int compare_functions(const struct line *a, const struct line *b)
{
    int order = slice_compare(a->file, b->file);
    return order ? order : slice_compare(a->function, b->function);
}

static int compare_lines(const void *left, const void *right)
{
    const struct line *a = left, *b = right;
    int order = compare_functions(a, b);
    if (!order)
        order = COMPARE(a->is_after, b->is_after);
    return order ? order : COMPARE(a->number, b->number);
}

static struct error *add_lines(struct matcher *matcher, const struct source_lines *source_lines,
                               bool is_after)
{
    for (size_t i = 0; i < source_lines->list.count; i++) {
        const struct source_line *source_line = &source_lines->list.items[i];
        struct label_parts parts;
        struct integer number;
        if (label_split(source_line->label, &parts) && integer_parse(parts.line, &number) &&
            number.bits <= INT32_MAX)
            TRY(VEC_PUSH(&matcher->lines,
                         (struct line){source_line, parts.file, parts.function,
                                       (int64_t)number.bits, is_after, NO_PARTNER}));
    }
    return NULL;
}

static struct error *match_functions(struct matcher *matcher, const struct source_lines *before,
                                     const struct source_lines *after)
{
    TRY(add_lines(matcher, before, false));
    TRY(add_lines(matcher, after, true));
    VEC_SORT(&matcher->lines, compare_lines);

    struct line *lines = matcher->lines.items;
    for (size_t first = 0, end = 0; first < matcher->lines.count; first = end) {
        size_t earlier = 0;
        for (; end < matcher->lines.count && !compare_functions(&lines[first], &lines[end]); end++)
            earlier += !lines[end].is_after;
        TRY(match_function(matcher, (struct run){lines + first, earlier},
                           (struct run){lines + first + earlier, end - first - earlier}));
    }
    return NULL;
}

static void matcher_deinit(struct matcher *matcher)
{
    VEC_DEINIT(&matcher->lines);
    VEC_DEINIT(&matcher->cells);
    buffer_deinit(&matcher->label);
}

struct error *map_lines(const struct source_lines *before, const struct source_lines *after,
                        struct line_mapping *ret)
{
    CLEANUP(matcher_deinit) struct matcher matcher = {.mapping = ret};
    return match_functions(&matcher, before, after);
}
