/* The replays and the names that a report on the history works with. */
#pragma once

#include "report/question.h"

/** It must not be moved. */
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
