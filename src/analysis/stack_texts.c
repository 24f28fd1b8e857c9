#include "analysis/stack_texts.h"

struct error *stack_texts_init(struct stack_texts *texts, const struct analysis *analysis,
                               enum frame_choice frames)
{
    *texts = (struct stack_texts){.options = analysis->query.stacks};
    texts->options.frames = frames;
    texts->options.is_for_picture = false;
    return stack_filter_init(&texts->filter, &analysis->snapshot->stacks, &texts->options,
                             &texts->profile);
}

void stack_texts_deinit(struct stack_texts *texts)
{
    stack_filter_deinit(&texts->filter);
    profile_deinit(&texts->profile);
}

struct error *copy_stack_text(struct stack_texts *texts, uint32_t stack, struct arena *arena,
                              struct stack_text *ret)
{
    struct filtered_stack filtered;
    TRY(stack_filter_apply(&texts->filter, stack, &filtered));
    struct id_list labels = intern_key_ids(&texts->profile.paths, filtered.path);

    *ret = (struct stack_text){arena_allocate(arena, labels.count * sizeof(*ret->frames)), 0};
    if (!ret->frames)
        return error_no_memory();
    for (size_t i = labels.count; i-- > 0;)
        TRY(arena_copy_text(arena, profile_label_text(&texts->profile, labels.ids[i]),
                            &ret->frames[ret->depth++]));
    return NULL;
}
