/* A trace's activity as weighted stacks, under their device and thread. */
#pragma once

#include "analysis/analysis.h"

struct activity_options {
    enum weight weight;
    bool keeps_weightless; /* Stacks that have only other weights. */
};

/** GPU time if there is any, and else CPU time. */
enum weight default_weight(const struct snapshot *snapshot);
/** "nanoseconds" */
const char *weight_unit(enum weight weight);
const char *weight_title(enum weight weight);

/** Fills an empty profile. It is an error if the trace has none of the weight. */
MUST_CHECK struct error *profile_activity(const struct analysis *analysis,
                                          const struct activity_options *options,
                                          struct profile *ret);
