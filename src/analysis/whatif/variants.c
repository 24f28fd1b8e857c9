#include "analysis/whatif/variants.h"

#include "allocator/settings.h"

#define EXPANDABLE_ON "expandable_segments:True"

static bool decide_alike(const struct settings *a, const struct settings *b)
{
    return a->expandable_segments == b->expandable_segments &&
           a->max_split_size == b->max_split_size &&
           large_segment_size(a) == large_segment_size(b) &&
           a->max_non_split_rounding == b->max_non_split_rounding &&
           !memcmp(a->roundup_divisions, b->roundup_divisions, sizeof(a->roundup_divisions)) &&
           a->garbage_collection_threshold == b->garbage_collection_threshold &&
           a->has_memory_fraction == b->has_memory_fraction &&
           (!a->has_memory_fraction || a->memory_fraction == b->memory_fraction);
}

static struct error *rewrite(struct slice text, const char *change, struct arena *arena,
                             struct slice *ret)
{
    CLEANUP(buffer_deinit) struct buffer buffer = {0};
    settings_rewrite(text, change, &buffer);
    TRY(buffer_finish(&buffer, ret));
    return arena_copy_text(arena, *ret, ret);
}

static bool is_supported(const struct workload *workload, const struct settings *settings)
{
    enum backend backend = workload->platform.backend;
    if (settings->expandable_segments && workload->platform.expandable != EXPANDABLE_SUPPORTED)
        return false;
    if (backend == BACKEND_NPU && settings->expandable_segments)
        return !settings->max_split_size && settings->garbage_collection_threshold <= 0;
    return backend != BACKEND_XPU || !settings->max_split_size;
}

static struct error *add_change(const struct workload *workload, struct slice text,
                                const char *change, struct arena *arena, struct variants *ret)
{
    struct variant variant = {.change = change};
    TRY(rewrite(text, change, arena, &variant.text));

    /* An entry of a later version's is no reason to give up on the others. */
    error_destroy(settings_parse(variant.text, &variant.settings));
    if (workload->platform.expandable == EXPANDABLE_IGNORED && strcmp(change, EXPANDABLE_ON) != 0)
        variant.settings.expandable_segments = false;
    for (size_t i = 0; i < ret->list.count; i++) {
        if (decide_alike(&ret->list.items[i].settings, &variant.settings))
            return NULL;
    }
    return is_supported(workload, &variant.settings) ? VEC_PUSH(&ret->list, variant) : NULL;
}

struct error *add_usual_variants(const struct workload *workload, struct arena *arena,
                                 struct variants *ret)
{
    static const char *const CHANGES[] = {
        EXPANDABLE_ON,
        "expandable_segments",
        "max_split_size_mb",
        "max_split_size_mb:512",
        "max_split_size_mb:128",
        "roundup_power2_divisions",
        "roundup_power2_divisions:4",
    };
    _Static_assert(1 + COUNT_OF(CHANGES) == MOST_USUAL_VARIANTS, "the recorded one comes first");
    const struct settings *settings = &workload->settings;

    /* Expandable segments can be on from an earlier string, or in a file that has none. */
    struct slice text = snapshot_string(workload->replay->snapshot, settings->text);
    bool is_unnamed = settings->expandable_segments && !settings->asks_for_expandable_segments;
    TRY(rewrite(text, is_unnamed ? EXPANDABLE_ON : "", arena, &text));
    TRY(VEC_PUSH(&ret->list, (struct variant){text, *settings, true, NULL}));

    for (size_t i = 0; i < COUNT_OF(CHANGES); i++) {
        /* A limit on splitting only hinders expandable segments. */
        if (!settings->expandable_segments ||
            !slice_starts_with(slice_of(CHANGES[i]), "max_split_size_mb:"))
            TRY(add_change(workload, text, CHANGES[i], arena, ret));
    }
    return NULL;
}

struct error *parse_given_settings(const char *text, struct settings *ret)
{
    *ret = (struct settings){0};
    if (strcmp(text, DEFAULT_SETTINGS_NAME) != 0)
        TRY(settings_parse(slice_of(text), ret));
    if (!ret->uses_cuda_malloc_async)
        return NULL;
    return error_advise(error_create(ERROR_USAGE,
                                     "backend:cudaMallocAsync cannot be simulated, as CUDA then "
                                     "makes the decisions"),
                        "leave it out");
}

struct error *add_given_variant(const struct workload *workload, const char *text,
                                struct arena *arena, struct variants *ret)
{
    struct variant variant = {0};
    TRY(parse_given_settings(text, &variant.settings));
    TRY(rewrite(slice_of(text), "", arena, &variant.text));
    variant.is_recorded = decide_alike(&variant.settings, &workload->settings);
    return VEC_PUSH(&ret->list, variant);
}
