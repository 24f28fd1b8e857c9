/* How much a device lets the allocator reserve. An OOM shows it, and the recorder notes it. */
#pragma once

#include "analysis/whatif/workload.h"

struct capacity {
    uint64_t bytes;       /* What the driver grants; or NO_LIMIT. */
    uint64_t hidden_cap;  /* A limit that the settings do not explain; or NO_LIMIT. */
    bool is_cap_recorded; /* Otherwise that limit is only the least that it can have been. */
    uint64_t
        least_device_size; /* To which a memory fraction applies; 0 if `bytes` is all we know. */

    bool is_of_log; /* Otherwise it is another device. */

    /* The log had more at these events, before or after something else took memory. */
    struct span roomier;
    uint64_t roomier_bytes;
};

struct capacity capacity_of_size(uint64_t bytes);
/** What the workload's last OOM shows, or else the recorder, or else no limit. */
struct capacity capacity_from_file(const struct workload *workload);
/** The same, but it also explains the retries of a log without an OOM. */
struct capacity capacity_from_log(const struct workload *workload);
/** Whether those two differ. */
bool only_retries_show_capacity(const struct workload *workload);

/** The most that a device's allocator could reserve, if its file shows that; else NO_LIMIT. */
MUST_CHECK struct error *find_known_capacity(struct analysed_device *device, uint64_t *ret);

/** The most that the allocator could reserve under `settings`; or NO_LIMIT. */
uint64_t capacity_usable(const struct capacity *capacity, const struct settings *settings);
struct device_limits capacity_limits(const struct capacity *capacity,
                                     const struct workload *workload,
                                     const struct settings *settings);
