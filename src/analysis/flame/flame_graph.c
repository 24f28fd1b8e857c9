#include "analysis/flame/flame_graph.h"

static bool is_larger_site(const struct profile *profile, uint32_t a, uint32_t b)
{
    int order = COMPARE(profile->labels.items[a].site_bytes, profile->labels.items[b].site_bytes);
    return order
               ? order > 0
               : slice_compare(profile_label_text(profile, a), profile_label_text(profile, b)) < 0;
}

static void keep_if_largest(struct flame_graph *graph, uint32_t label)
{
    uint32_t *sites = graph->largest_sites;
    size_t at = graph->site_count;
    for (; at > 0 && is_larger_site(graph->tree.profile, label, sites[at - 1]); at--) {
        if (at < HEADER_SITES)
            sites[at] = sites[at - 1];
    }
    if (at < HEADER_SITES)
        sites[at] = label;
    graph->site_count = MIN(graph->site_count + 1, (size_t)HEADER_SITES);
}

static void find_largest_sites(struct flame_graph *graph)
{
    const struct profile *profile = graph->tree.profile;
    for (uint32_t id = 0; id < profile->labels.count; id++) {
        const struct label *label = &profile->labels.items[id];
        if (label->kind == KIND_NO_STACK)
            graph->bytes_without_stack += label->site_bytes;
        else if (label->site_bytes)
            keep_if_largest(graph, id);
    }
}

/** A free block is a run of samples whose prefix ends with its segment, its state and itself. */
static void find_largest_free_block(struct flame_graph *graph)
{
    const struct profile *profile = graph->tree.profile;
    const struct sample *samples = profile->samples.items;
    uint64_t bytes = 0;
    for (size_t i = 0; i < profile->samples.count; i++) {
        bytes =
            samples[i].weight.whole + (i && samples[i].prefix == samples[i - 1].prefix ? bytes : 0);
        struct id_list prefix = intern_key_ids(&profile->paths, samples[i].prefix);
        if (bytes > graph->largest_free_block && prefix.count > 2 &&
            slice_starts_with(profile_label_text(profile, prefix.ids[prefix.count - 1]),
                              LABEL_FREE_BLOCK)) {
            graph->largest_free_block = bytes;
            graph->its_label = prefix.ids[prefix.count - 1];
            graph->its_place = (struct id_list){prefix.ids, prefix.count - 2};
        }
    }
}

struct error *flame_graph_build(const struct profile *profile, const struct merge_options *merge,
                                const struct listing_options *listing, struct flame_graph *ret)
{
    *ret = (struct flame_graph){0};
    TRY(listing ? merge_and_list(profile, merge, listing, ret)
                : merge_stacks(&(struct merge_job){profile, *merge, .frames = profile->frames},
                               &ret->tree));
    if (profile->variant_choices && !profile->is_differential) {
        find_largest_sites(ret);
        if (!profile->lacks_free_blocks)
            find_largest_free_block(ret);
    }
    return NULL;
}
