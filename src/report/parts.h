/* What several reports have in common. */
#pragma once

#include "analyze/ranking.h"
#include "report/reports.h"

/** The replays and the names that a report on the history works with. It must not be moved. */
struct workspace {
    const struct inquiry *inquiry;
    const struct question *question;
    struct study study;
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

/** Writes the first `row_count` rows of a sorted ranking, and returns the bytes of the others. */
uint64_t report_ranking(struct report *report, const struct ranking *ranking, uint64_t row_count,
                        const char *key, bool is_main);

double share_of(uint64_t part, uint64_t whole);
/** "s" unless `count` is 1. */
const char *plural(uint64_t count);
/** The seconds from the first event, or no cell if the log has no times. */
struct cell time_cell(const struct replay *replay, int32_t event);
/** "0_1", as in the levels of a flame graph. */
struct number_text pool_name(const uint64_t pool[2]);
