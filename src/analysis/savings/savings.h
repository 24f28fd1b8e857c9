/* What could be saved at an OOM or at the peak, each way with its figure. */
#pragma once

#include "analysis/leaks/stale.h"
#include "analysis/savings/best_setting.h"
#include "analysis/savings/layers.h"

/** The part of its first training step that a job died in. It would have needed more after that. */
enum first_step_part {
    PAST_FIRST_STEP, /* Or the log does not tell. */
    IN_FIRST_FORWARD,
    IN_FIRST_BACKWARD,
    IN_FIRST_OPTIMIZER_STEP,
};

struct leaked_memory {
    uint64_t bytes; /* Of all the suspects, as is the next. */
    uint64_t bytes_per_step;
    size_t site_count;
    struct slice largest_site;
};

/** The bytes are those live at the moment. A failed request counts where it is said to. */
struct savings {
    struct platform platform;
    uint64_t allocated;
    uint64_t categories[CATEGORY_COUNT];
    uint64_t scaling;               /* With the batch; the request too, if it does. */
    uint64_t optimizer_temporaries; /* Of its foreach arithmetic; the request too, if it is one. */
    bool has_backward_pass;         /* Anywhere in the log. */
    bool is_trained;   /* One has followed this forward pass, now or in an earlier step. */
    bool is_inference; /* It has been repeated without one. */
    enum first_step_part first_step;

    struct leaked_memory leak; /* Only at an OOM, as is the next. */
    struct stale_site stale;
    struct layer_calls layers;
    struct best_setting setting;
    struct known_runs runs;
};

/** `event` is an OOM, or else the device's peak. The arena gets the texts. */
MUST_CHECK struct error *find_savings(struct analysis *analysis, struct analysed_device *device,
                                      int32_t event, struct arena *arena, struct savings *ret);
