/* What several reports have in common. */
#pragma once

#include "analyze/ranking.h"
#include "report/reports.h"

/** The replays and the names that a report on the history works with. It must not be moved. */
struct workspace {
    const struct inquiry *inquiry;
    const struct question *question;
    struct study *study;
    struct attribution attribution;
};

typedef struct error *workspace_task(struct workspace *workspace);

/** Runs `task` in a new workspace, whose study has categories if asked. */
MUST_CHECK struct error *with_workspace(const struct inquiry *inquiry,
                                        const struct question *question, bool with_categories,
                                        workspace_task *task);

/** One device's events from `from` to `to`, both included. `from` may be LOG_START. */
struct stretch {
    const struct replay *replay;
    int32_t from, to;
};

MUST_CHECK struct error *choose_stretch(const struct workspace *workspace, struct stretch *ret);

void begin_report(struct report *report, const struct inquiry *inquiry);
/** Adds the inquiry's notes, unless there is an error, and finishes. */
MUST_CHECK struct error *end_report(struct report *report, const struct inquiry *inquiry,
                                    struct error *err);

/** The same list, with all but its `most` largest sites counted among the others. */
struct sites first_sites(struct sites sites, size_t most);
/** The table is the main one. */
void report_sites(struct report *report, const struct sites *sites, enum dimension by,
                  const char *key);
/** The same for a ranking's largest rows. `ret` is the bytes of the others. */
MUST_CHECK struct error *report_ranking(struct report *report, struct ranking *ranking,
                                        uint64_t row_count, const char *key, uint64_t *ret);

/** The rows that -n asks for, or else `usual`. */
static inline size_t rows_wanted(const struct question *question, size_t usual)
{
    return question->row_count ? (size_t)MIN(question->row_count, SIZE_MAX) : usual;
}

/** The seconds from the first event, or no cell if the log has no times. */
struct cell time_cell(const struct replay *replay, int32_t event);
/** "0_1", as in the levels of a flame graph. */
struct number_text pool_name(const uint64_t pool[2]);
