#include "analysis/profile_sum.h"
#include "base/bounds.h"

#define NOT_COPIED UINT32_MAX

struct copier {
    struct profile_sum *sum;
    const struct profile *other;
    const struct addend *addend;
    uint32_t root;
    uint32_t *labels;   /* By the other's label. */
    uint32_t *variants; /* By those of the other's samples; 0 until they are copied. */
};

void profile_sum_deinit(struct profile_sum *sum)
{
    intern_deinit(&sum->lines);
    VEC_DEINIT(&sum->path);
    buffer_deinit(&sum->scratch);
}

static struct error *copy_label(struct copier *copier, uint32_t label)
{
    struct profile *profile = copier->sum->profile;
    struct label original = copier->other->labels.items[label];
    struct slice text = profile_label_text(copier->other, label);
    if (copier->addend->mapping)
        text = line_mapping_apply(copier->addend->mapping, text);
    TRY(profile_add_label(profile, text, original.kind, &copier->labels[label]));
    profile->labels.items[copier->labels[label]].is_group_by |= original.is_group_by;
    profile->labels.items[copier->labels[label]].site_bytes += original.site_bytes;

    struct frame frame;
    return profile_place(copier->other, original.text, &frame)
               ? profile_set_place(profile, copier->labels[label], &frame)
               : NULL;
}

static struct error *copy_path(struct copier *copier, bool is_prefix, uint32_t *path)
{
    struct profile_sum *sum = copier->sum;
    struct id_list labels = intern_key_ids(&copier->other->paths, *path);
    sum->path.count = 0;
    if (is_prefix && copier->addend->root)
        TRY(VEC_PUSH(&sum->path, copier->root));

    unsigned dropped = is_prefix ? copier->addend->dropped_levels : 0;
    for (size_t i = 0; i < labels.count; i++, dropped >>= 1) {
        if (dropped & 1)
            continue;
        if (copier->labels[labels.ids[i]] == NOT_COPIED)
            TRY(copy_label(copier, labels.ids[i]));
        TRY(VEC_PUSH(&sum->path, copier->labels[labels.ids[i]]));
    }
    return intern_ids(&sum->profile->paths, (struct id_list){sum->path.items, sum->path.count},
                      path);
}

static struct error *copy_variants(struct copier *copier, const struct sample *sample,
                                   uint32_t *ret)
{
    uint32_t paths[FRAME_CHOICE_COUNT];
    for (enum frame_choice choice = 0; choice < FRAME_CHOICE_COUNT; choice++) {
        paths[choice] = profile_sample_stack(copier->other, sample, choice);
        TRY(copy_path(copier, false, &paths[choice]));
    }
    return profile_add_variants(copier->sum->profile, paths, ret);
}

static struct error *add_sample(struct copier *copier, const struct sample *sample)
{
    struct profile *profile = copier->sum->profile;
    uint32_t line[] = {sample->prefix, sample->stack, 0}, id;
    TRY(copy_path(copier, true, &line[0]));
    TRY(copy_path(copier, false, &line[1]));
    if (sample->variants && !copier->variants[sample->variants])
        TRY(copy_variants(copier, sample, &copier->variants[sample->variants]));
    line[2] = copier->variants[sample->variants];
    TRY(intern(&copier->sum->lines, KEY_OF(line), &id));
    if (id == profile->samples.count)
        TRY(VEC_PUSH(&profile->samples,
                     (struct sample){.prefix = line[0], .stack = line[1], .variants = line[2]}));

    struct sample *total = &profile->samples.items[id];
    if (!amount_add(copier->addend->is_before ? &total->before : &total->weight, sample->weight))
        return error_sum_too_large("the sizes", 64);
    total->count += copier->addend->is_before ? 0 : sample->count;
    if (!profile->is_differential)
        total->before = total->weight;
    return NULL;
}

static struct error *add_samples(struct copier *copier)
{
    struct profile_sum *sum = copier->sum;
    sum->profile->frames = copier->other->frames;
    sum->profile->variant_choices = copier->other->variant_choices;
    if (copier->addend->root) {
        struct slice text;
        TRY(label_escape(&sum->scratch, slice_of(copier->addend->root), &text));
        TRY(profile_add_label(sum->profile, text, KIND_GROUP, &copier->root));
    }

    for (size_t i = 0; i < copier->other->labels.count; i++)
        copier->labels[i] = NOT_COPIED;
    for (size_t i = 0; i < copier->other->samples.count; i++) {
        if (!amount_is_zero(copier->other->samples.items[i].weight))
            TRY(add_sample(copier, &copier->other->samples.items[i]));
    }
    return NULL;
}

struct error *profile_sum_add(struct profile_sum *sum, const struct profile *other,
                              const struct addend *addend)
{
    AUTO_FREE uint32_t *labels = NULL, *variants = NULL;
    TRY(ALLOCATE(&labels, other->labels.count));
    TRY(ALLOCATE(&variants, intern_count(&other->variants) + 1));
    return add_samples(
        &(struct copier){sum, other, addend, .labels = labels, .variants = variants});
}
