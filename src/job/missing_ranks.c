#include "job/missing_ranks.h"

#include <inttypes.h>
#include <stdio.h>

enum {
    NAMED_RANGES = 8,
    NOTED_STEPS = 4,
};

#define ADVICE "see whether the job ended before that dump"

struct rank_range {
    uint64_t first, last;
};

/** Ranks in rising order, of which only the first ranges are kept. */
struct rank_list {
    struct rank_range ranges[NAMED_RANGES];
    size_t count;
    uint64_t unnamed_count;
};

struct rank_text {
    char text[ERROR_PART_SIZE / 2];
};

/** Sorted, and without repeats. */
struct rank_set {
    VEC(uint64_t) list;
};

/** The dumps of one step, in order of rank. */
struct step_dumps {
    const struct job_file *files;
    size_t count;
};

/** Steps that lack the same ranks. */
struct step_gap {
    struct rank_text ranks;
    uint64_t first_step;
    size_t step_count;
    bool is_partial; /* The ranks have dumps there, but fewer than the others. */
};

static void add_range(struct rank_list *list, uint64_t first, uint64_t last)
{
    if (list->count && list->ranges[list->count - 1].last + 1 == first)
        list->ranges[list->count - 1].last = last;
    else if (list->count < NAMED_RANGES)
        list->ranges[list->count++] = (struct rank_range){first, last};
    else
        list->unnamed_count += last - first + 1;
}

/** "rank 2, rank 4 and ranks 7 to 9" */
static struct rank_text name_ranks(const struct rank_list *list)
{
    struct rank_text out = {""};
    for (size_t i = 0; i < list->count + (list->unnamed_count > 0); i++) {
        bool is_last = i + 1 == list->count + (list->unnamed_count > 0);
        const char *lead = i == 0 ? "" : is_last ? " and " : ", ";
        char *end = out.text + strlen(out.text);
        size_t room = sizeof(out.text) - strlen(out.text);

        if (i == list->count)
            snprintf(end, room, "%s%" PRIu64 " more", lead, list->unnamed_count);
        else if (list->ranges[i].first == list->ranges[i].last)
            snprintf(end, room, "%srank %" PRIu64, lead, list->ranges[i].first);
        else
            snprintf(end, room, "%sranks %" PRIu64 " to %" PRIu64, lead, list->ranges[i].first,
                     list->ranges[i].last);
    }
    return out;
}

static int compare_numbers(const void *left, const void *right)
{
    return COMPARE(*(const uint64_t *)left, *(const uint64_t *)right);
}

static void settle(struct rank_set *set)
{
    VEC_SORT(&set->list, compare_numbers);
    size_t count = 0;
    for (size_t i = 0; i < set->list.count && set->list.items[i] != UNNUMBERED; i++) {
        if (!count || set->list.items[count - 1] != set->list.items[i])
            set->list.items[count++] = set->list.items[i];
    }
    set->list.count = count;
}

static bool has_rank(const struct rank_set *set, uint64_t rank)
{
    return set->list.count &&
           bsearch(&rank, set->list.items, set->list.count, sizeof(rank), compare_numbers);
}

static struct error *collect_ranks(const struct job_file *files, size_t count, struct rank_set *ret)
{
    for (size_t i = 0; i < count; i++)
        TRY(VEC_PUSH(&ret->list, files[i].rank));
    settle(ret);
    return NULL;
}

/**
 * Whether the ranks should count up from 0. The numbers of "snapshot_500.pickle" and
 * "lora_rank16/dump.pickle" may be no ranks, so most of such a run must be there.
 */
static bool is_run_of_ranks(const struct read_outcome *outcome, const struct rank_set *present)
{
    bool says_rank = false, was_found = false;
    for (size_t i = 0; i < outcome->dumps.count; i++) {
        const struct job_file *file = &outcome->dumps.items[i];
        struct slice name = slice_after_last(slice_of(file->path), "/");
        says_rank = says_rank || (file->rank != UNNUMBERED && slice_contains(name, "rank"));
        was_found = was_found || file->found_in;
    }
    if (present->list.count == 1)
        return says_rank && was_found;
    return says_rank || VEC_LAST(&present->list) / 2 < present->list.count;
}

/** One past the highest rank. Only their logs show that the last ranks of a job are missing. */
static struct error *find_end_of_run(const struct read_outcome *outcome,
                                     const struct rank_set *present, uint64_t *ret)
{
    AUTO_FREE struct rank_set logged = {0};
    TRY(collect_ranks(outcome->rank_logs.items, outcome->rank_logs.count, &logged));

    /* Many jobs dump on one rank alone. */
    *ret = VEC_LAST(&present->list) + 1;
    while (present->list.count > 1 && has_rank(&logged, *ret))
        ++*ret;
    return NULL;
}

static struct error *note_absent_ranks(const struct read_outcome *outcome,
                                       const struct rank_set *present,
                                       const struct baseline *baseline, struct warnings *notes)
{
    AUTO_FREE struct rank_set earlier = {0};
    for (size_t i = 0; baseline && present->list.count > 1 && i < baseline->peaks.count; i++)
        TRY(VEC_PUSH(&earlier.list, baseline->peaks.items[i].rank));
    settle(&earlier);

    struct rank_list absent = {0};
    uint64_t next = 0, end = 0;
    if (is_run_of_ranks(outcome, present))
        TRY(find_end_of_run(outcome, present, &end));
    for (size_t i = 0; end && i <= present->list.count; i++) {
        uint64_t rank = i < present->list.count ? present->list.items[i] : end;
        if (rank > next)
            add_range(&absent, next, rank - 1);
        next = rank + 1;
    }

    for (size_t i = 0; i < earlier.list.count; i++) {
        uint64_t rank = earlier.list.items[i];
        if (rank >= end && !has_rank(present, rank))
            add_range(&absent, rank, rank);
    }
    if (!absent.count)
        return NULL;
    return ADD_NOTE(notes, "there is no snapshot of %s%s; " ADVICE,
                    has_rank(&earlier, absent.ranges[0].first) ? "the baseline's " : "",
                    name_ranks(&absent).text);
}

/** `counts` has room for twice as many as there are ranks. Returns how many dumps most have. */
static uint64_t count_dumps(struct step_dumps step, const struct rank_set *present,
                            uint64_t *counts)
{
    size_t rank_count = present->list.count, at = 0;
    for (size_t i = 0; i < rank_count; i++) {
        for (counts[i] = 0; at < step.count && step.files[at].rank == present->list.items[i]; at++)
            counts[i]++;
    }

    uint64_t *sorted = memcpy(counts + rank_count, counts, rank_count * sizeof(*counts));
    qsort(sorted, rank_count, sizeof(*sorted), compare_numbers);
    return sorted[rank_count / 2];
}

/** `step_count` is 0 if no rank is missing. */
static struct step_gap find_gap(struct step_dumps step, const struct rank_set *present,
                                uint64_t *counts)
{
    uint64_t usual = count_dumps(step, present, counts);
    if (step.files[0].step != UNNUMBERED)
        usual = MAX(usual, (uint64_t)1);

    struct rank_list lacking = {0};
    bool is_partial = step.files[0].step == UNNUMBERED;
    for (size_t i = 0; i < present->list.count; i++) {
        if (counts[i] < usual) {
            add_range(&lacking, present->list.items[i], present->list.items[i]);
            is_partial = is_partial || counts[i];
        }
    }
    return (struct step_gap){name_ranks(&lacking), step.files[0].step, lacking.count > 0,
                             is_partial};
}

static struct error *note_gap(const struct step_gap *gap, struct warnings *notes)
{
    char step[40] = "", later[60] = "";
    if (gap->first_step != UNNUMBERED)
        snprintf(step, sizeof(step), " at step %" PRIu64, gap->first_step);
    if (gap->step_count > 1)
        snprintf(later, sizeof(later), " and at %zu later step%s", gap->step_count - 1,
                 plural(gap->step_count - 1));

    if (gap->is_partial)
        return ADD_NOTE(notes,
                        "there are fewer snapshots of %s than of the other ranks%s%s; " ADVICE,
                        gap->ranks.text, step, later);
    return ADD_NOTE(notes, "there is no snapshot of %s%s%s; " ADVICE, gap->ranks.text, step, later);
}

static int compare_by_step(const void *left, const void *right)
{
    const struct job_file *a = left, *b = right;
    return a->step != b->step ? COMPARE(a->step, b->step) : COMPARE(a->rank, b->rank);
}

static bool continues(const struct step_gap *gap, const struct step_gap *next)
{
    return gap->is_partial == next->is_partial && next->first_step != UNNUMBERED &&
           !strcmp(gap->ranks.text, next->ranks.text);
}

/** The gaps that get a note each, and how many steps have others. */
struct step_gaps {
    struct step_gap list[NOTED_STEPS];
    size_t count, other_count;
};

static void add_gap(struct step_gaps *gaps, const struct step_gap *gap)
{
    for (size_t i = 0; i < gaps->count; i++) {
        if (continues(&gaps->list[i], gap)) {
            gaps->list[i].step_count++;
            return;
        }
    }
    if (gaps->count < NOTED_STEPS)
        gaps->list[gaps->count++] = *gap;
    else
        gaps->other_count++;
}

static struct error *find_gaps(const struct read_outcome *outcome, const struct rank_set *present,
                               struct step_gaps *ret)
{
    AUTO_FREE struct job_file *files = NULL;
    AUTO_FREE uint64_t *counts = NULL;
    TRY(ALLOCATE(&files, outcome->dumps.count));
    TRY(ALLOCATE(&counts, 2 * present->list.count));

    size_t count = 0;
    for (size_t i = 0; i < outcome->dumps.count; i++) {
        const struct job_file *file = &outcome->dumps.items[i];
        if (file->rank != UNNUMBERED && file->occasion != ON_REQUEST && file->occasion != ON_EVENT)
            files[count++] = *file;
    }
    qsort(files, count, sizeof(*files), compare_by_step);

    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && files[end].step == files[first].step)
            end++;
        struct step_gap gap =
            find_gap((struct step_dumps){files + first, end - first}, present, counts);
        if (gap.step_count)
            add_gap(ret, &gap);
    }
    return NULL;
}

struct error *find_missing_ranks(const struct read_outcome *outcome,
                                 const struct baseline *baseline, struct warnings *ret)
{
    AUTO_FREE struct rank_set present = {0};
    TRY(collect_ranks(outcome->dumps.items, outcome->dumps.count, &present));
    if (!present.list.count)
        return NULL;
    TRY(note_absent_ranks(outcome, &present, baseline, ret));

    struct step_gaps gaps = {0};
    TRY(find_gaps(outcome, &present, &gaps));
    for (size_t i = 0; i < gaps.count; i++)
        TRY(note_gap(&gaps.list[i], ret));
    if (!gaps.other_count)
        return NULL;
    return ADD_NOTE(ret, "ranks are missing at %zu more step%s; memviz stats lists every snapshot",
                    gaps.other_count, plural(gaps.other_count));
}
