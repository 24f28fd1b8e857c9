/* The settings that a workload is run under: the recorded ones, the usual others, or the user's. */
#pragma once

#include "analysis/whatif/workload.h"

#define DEFAULT_SETTINGS_NAME "default"

enum {
    MOST_USUAL_VARIANTS = 8
};

struct variant {
    struct slice text; /* A whole settings string, safe in single quotes. Empty for the defaults. */
    struct settings settings;
    bool is_recorded;
    const char *change; /* Of a usual one: "key:value", or a key that it drops. Otherwise NULL. */
};

struct variants {
    VEC(struct variant) list;
};

/* The caller frees `ret->list`, and the arena has the texts. */

/** The recorded settings first, and then each usual change of them that the platform supports. */
MUST_CHECK struct error *add_usual_variants(const struct workload *workload, struct arena *arena,
                                            struct variants *ret);
/** `text` is PyTorch's settings string, or DEFAULT_SETTINGS_NAME. */
MUST_CHECK struct error *add_given_variant(const struct workload *workload, const char *text,
                                           struct arena *arena, struct variants *ret);
/** Applies such a text to zeroed settings. It refuses what cannot be simulated. */
MUST_CHECK struct error *parse_given_settings(const char *text, struct settings *ret);
