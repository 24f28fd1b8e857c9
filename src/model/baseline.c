#include "model/baseline.h"

#include "model/heap.h"
#include "model/job_file.h"

void baseline_deinit(struct baseline *baseline)
{
    VEC_DEINIT(&baseline->peaks);
    arena_deinit(&baseline->arena);
}

/** Only the largest, as if it were the only one. */
static struct error *copy_via(struct arena *arena, const struct site *site, struct site *copy)
{
    copy->vias = arena_allocate(arena, sizeof(*copy->vias));
    if (!copy->vias)
        return error_no_memory();
    copy->vias[copy->via_count++].bytes = site->bytes;
    return arena_copy_text(arena, site->vias[0].name, &copy->vias[0].name);
}

/** No more than a saved baseline has, so that both give the same answer. */
static struct error *copy_sites(struct arena *arena, struct sites *sites)
{
    struct site *copies = arena_allocate(arena, sites->count * sizeof(*copies));
    if (!copies)
        return error_no_memory();

    for (size_t i = 0; i < sites->count; i++) {
        const struct site *site = &sites->items[i];
        copies[i] = (struct site){.bytes = site->bytes, .count = site->count};
        TRY(arena_copy_text(arena, site->path, &copies[i].path));
        TRY(arena_copy_text(arena, site->name, &copies[i].name));
        if (site->via_count)
            TRY(copy_via(arena, site, &copies[i]));
    }
    sites->items = copies;
    return NULL;
}

static bool is_higher(const struct baseline_peak *a, const struct baseline_peak *b)
{
    return a->is_known != b->is_known ? a->is_known : a->bytes > b->bytes;
}

struct error *baseline_add(struct baseline *baseline, const struct baseline_peak *peak)
{
    size_t at = 0;
    while (at < baseline->peaks.count && (baseline->peaks.items[at].rank != peak->rank ||
                                          baseline->peaks.items[at].device != peak->device))
        at++;

    if (at == baseline->peaks.count)
        TRY(VEC_PUSH(&baseline->peaks, *peak));
    else if (!is_higher(peak, &baseline->peaks.items[at]))
        return NULL;

    baseline->peaks.items[at] = *peak;
    return copy_sites(&baseline->arena, &baseline->peaks.items[at].sites);
}

const struct baseline_peak *baseline_find(const struct baseline *baseline, uint64_t rank,
                                          int32_t device)
{
    const struct baseline_peak *best = NULL;
    int best_likeness = -1;
    for (size_t i = 0; i < baseline->peaks.count; i++) {
        const struct baseline_peak *peak = &baseline->peaks.items[i];
        if ((peak->device == HOST_DEVICE) != (device == HOST_DEVICE))
            continue;

        int likeness = 2 * (peak->rank == rank && rank != UNNUMBERED) + (peak->device == device);
        if (likeness > best_likeness || (likeness == best_likeness && is_higher(peak, best))) {
            best = peak;
            best_likeness = likeness;
        }
    }
    return best;
}
