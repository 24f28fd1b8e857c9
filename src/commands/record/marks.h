/* What the hook tells of a job, by the empty files that its marks.py leaves in the hook's folder.
 */
#pragma once

#include "commands/record/hook_folder.h"

struct marks {
    bool has_python, has_torch; /* Some process got this far. */
    bool has_own_recording;     /* The job called _record_memory_history() itself. */
    bool has_fault;             /* The hook has printed a warning. */

    /* Recording processes that have not made their last dump. */
    size_t running_count; /* Those of this host that are still there. */
    size_t lost_count;    /* The others. */
};

struct marks read_marks(const struct hook_folder *folder);

/** Asks each recording process of this host for a dump. */
void request_dumps(const struct hook_folder *folder);

/**
 * A signal can end a shell at once, while its Python has yet to dump. This gives such processes a
 * moment to begin, and more time to finish.
 */
void wait_for_last_dumps(const struct hook_folder *folder);
