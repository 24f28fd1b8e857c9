#include "commands/oom/words.h"
#include "commands/check/results.h"
#include "write/table/changes.h"

const char *blame_verb(enum blame blame)
{
    return blame == BLAME_HOLDING ? "holds" : blame == BLAME_PINNING ? "pins" : "gained";
}

static const char *describe_no_answer(enum no_answer why_unanswered)
{
    static const char *const WORDS[] = {
        [NO_ANSWER_NO_MEMORY] = "the snapshot has no segments and no events; dump it while the job "
                                "holds its memory",
        [NO_ANSWER_NO_LAYOUT] = "the file lacks the allocator's segments; use a snapshot from "
                                "torch.cuda.memory._dump_snapshot()",
        [NO_ANSWER_TOO_SHORT] = "the log is too short; record three steps, or give three "
                                "checkpoints of the rank",
        [NO_ANSWER_NO_BASELINE] =
            "the baseline could not be read; save one with memviz stats -o FILE.json",
        [NO_ANSWER_NOT_IN_BASELINE] =
            "the baseline has no such device; make it from a run like this "
            "one",
        [NO_ANSWER_BASELINE_HAS_NO_HISTORY] =
            "the baseline has no history, so its peak is unknown; "
            "make it from a snapshot that has one",
    };
    _Static_assert(FEWEST_STEPS == 3 && FEWEST_CHECKPOINTS == 3, "the words say three");
    return WORDS[why_unanswered];
}

/** With as many decimals as it takes to tell the figure from the limit. */
static struct number_text percent_of(const struct check *check, uint64_t millionths)
{
    bool is_close = magnitude_of(change_between(check->limit, check->actual)) < MILLION / 1000;
    struct number_text out;
    snprintf(out.text, sizeof(out.text), "%.40s%%",
             real_format(100.0 * (double)millionths / MILLION, is_close ? 4 : 2).text);
    return out;
}

static void describe_size(const struct check *check, const char *what, char *out, size_t size)
{
    char margin[80] = "within";
    if (check->outcome == OUTCOME_BREACHED)
        snprintf(margin, sizeof(margin), "%s over", size_format(check->actual - check->limit).text);
    snprintf(out, size, "%s %s, %s the limit of %s.", what, size_format(check->actual).text, margin,
             size_format(check->limit).text);
}

static void describe_ooms(const struct check *check, char *out, size_t size)
{
    const struct explained_oom *last = check->file_device.device->last_oom;
    if (check_may_miss_oom(check))
        snprintf(out, size,
                 "The log has no OOM, but it starts late, so an earlier one is not ruled out.");
    else if (!check->actual)
        snprintf(out, size, "The log has no OOM.");
    else if (!last)
        snprintf(out, size, "The job had %s OOM%s before its log begins.",
                 count_format(check->actual).text, plural(check->actual));
    else
        snprintf(out, size, "The %s %s OOM%s. The %srequest was for %s%s%s, and %s.",
                 check->file_device.device->earlier_oom_count ? "job had" : "log has",
                 count_format(check->actual).text, plural(check->actual),
                 check->actual > 1 ? "last " : "", size_format(last->oom.request).text,
                 last->has_stack ? " at " : "", last->has_stack ? code_of(last->site).text : "",
                 oom_words_of(&last->oom).clause);
}

static void describe_leaks(const struct check *check, char *out, size_t size)
{
    char where[64] = "from step to step";
    if (check->checkpoint_count)
        snprintf(where, sizeof(where), "over %zu checkpoints", check->checkpoint_count);
    snprintf(out, size, "%s site%s growing %s.",
             check->actual ? count_format(check->actual).text : "No",
             check->actual > 1 ? "s keep" : " keeps", where);
}

static void describe_finding(const struct check *check, char *out, size_t size)
{
    static const char *const WHAT[] = {[LIMIT_PEAK] = "Allocated memory peaked at",
                                       [LIMIT_PEAK_RESERVED] = "Reserved memory peaked at",
                                       [LIMIT_ALLOCATED] = "Allocated memory ended at",
                                       [LIMIT_RESERVED] = "Reserved memory ended at"};
    const char *margin = check->outcome == OUTCOME_BREACHED ? "over" : "within";

    if (check->kind == LIMIT_FRAGMENTATION)
        snprintf(out, size, "Fragmentation ended at %s, %s the limit of %s.",
                 percent_of(check, check->actual).text, margin,
                 percent_of(check, check->limit).text);
    else if (check->kind == LIMIT_GROWTH)
        snprintf(out, size, "Against the baseline, the peak %s, %s the allowance of %s.",
                 describe_change(check->baseline->bytes, check->actual).text, margin,
                 size_format(check->limit - check->baseline->bytes).text);
    else if (check->kind == LIMIT_OOM)
        describe_ooms(check, out, size);
    else if (check->kind == LIMIT_LEAKS)
        describe_leaks(check, out, size);
    else
        describe_size(check, WHAT[check->kind], out, size);
}

static void describe_inexact_peak(const struct check *check, char *out, size_t size)
{
    const struct device_summary *device = check->file_device.device;
    snprintf(out, size,
             "This cannot be checked: the peak is not exact. It is at least %s, and may be up to "
             "%s over the limit of %s; raise the limit by that much%s.",
             size_format(check->actual).text,
             size_format(device->peak_allocated_at_most - check->limit).text,
             size_format(check->limit).text,
             device->history == HISTORY_PARTIAL ? ", or record from the start of the job" : "");
}

struct sentence describe_check(const struct check *check)
{
    struct sentence out;
    enum producer producer = check->file_device.summary->producer;
    if (check->outcome == OUTCOME_UNANSWERED && check->why_unanswered == NO_ANSWER_NO_HISTORY) {
        snprintf(out.text, sizeof(out.text), "This cannot be checked: %s has no history; %s.",
                 producer_name(producer), history_advice(producer, false));
        return out;
    }
    if (check->outcome == OUTCOME_UNANSWERED && check->why_unanswered == NO_ANSWER_INEXACT_PEAK) {
        describe_inexact_peak(check, out.text, sizeof(out.text));
        return out;
    }
    if (check->outcome == OUTCOME_UNANSWERED) {
        snprintf(out.text, sizeof(out.text), "This cannot be checked: %s.",
                 describe_no_answer(check->why_unanswered));
        return out;
    }

    describe_finding(check, out.text, sizeof(out.text));
    size_t used = strlen(out.text);
    if (check_may_be_breached(check))
        snprintf(
            out.text + used, sizeof(out.text) - used,
            " But the peak is not exact, and may be up to %s over that.",
            size_format(check->file_device.device->peak_allocated_at_most - check->limit).text);
    if (!check->blamed_count)
        return out;
    if (check_is_of_peak_before_log(check)) {
        snprintf(
            out.text + used, sizeof(out.text) - used,
            " That was before the log begins, so the sites are those of the log's highest point.");
        return out;
    }

    struct short_label site = site_in_prose(check->blamed_sites[0].site.name);
    capitalise(site.text);
    snprintf(out.text + used, sizeof(out.text) - used, " %s %s the most, %s.", site.text,
             blame_verb(check->blame), size_format(check->blamed_sites[0].bytes).text);
    return out;
}
