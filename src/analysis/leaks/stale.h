/*
 * Tensors of an earlier step that are still live at the peak, such as the logits that a variable
 * holds until the next ones are there. They are no leak, but a `del` would lower the peak.
 */
#pragma once

#include "analysis/leaks/leaks.h"
#include "model/sites.h"

struct stale_site {
    int32_t device;
    struct site site; /* With its bytes at the peak. */
    enum category category;
    struct slice freed_site; /* Empty if unknown. */
    /* How much lower the log's peak would be if each step freed these at its end. */
    uint64_t saving;
    uint64_t saving_of_all;  /* The same for all the device's sites together. */
    bool is_peak_before_log; /* Then the job's own peak may not fall at all. */
};

struct stale_sites {
    VEC(struct stale_site) list;
};

/** Adds a device's largest few that are not suspects. It needs its categories. The arena gets the
 * texts. */
MUST_CHECK struct error *find_stale_sites(struct analysis *analysis, const struct spans *spans,
                                          const struct suspects *suspects, struct arena *arena,
                                          struct stale_sites *ret);
/** The largest at one event, with what is saved at that event. It is zeroed if there is none. */
MUST_CHECK struct error *find_stale_site_at(struct analysis *analysis, const struct spans *spans,
                                            const struct suspects *suspects, int32_t event,
                                            struct arena *arena, struct stale_site *ret);
