/* Each wording of PyTorch's out-of-memory errors, and of the warnings that go with them. */
#pragma once

#include "model/oom_log.h"

enum finding {
    FOUND_NOTHING,
    FOUND_MESSAGE,
    FOUND_REFUSAL,       /* A warning that the driver refused a request, which PyTorch retries. */
    FOUND_NO_EXPANDABLE, /* A warning that the platform has no expandable segments. */
};

/** Where a wording can begin, by its first two bytes. */
struct wording_starts {
    bool has_pair[256][256];
};

void wording_starts_init(struct wording_starts *starts);

/**
 * Reads a wording at the start of `text`, which follows `before`, and consumes what it has read.
 * For a message it sets the fields of `ret` that come before `file`.
 */
enum finding read_wording(struct slice before, struct slice *text, struct oom_message *ret);
