#include "read/added_frames.h"

#include "base/bounds.h"
#include "read/traceback.h"

#define UNKNOWN_ID UINT32_MAX

/* A pickle can use one long traceback in many stacks. Real files need far less than this. */
enum {
    FRAMES_PER_INPUT_BYTE = 4
};

static void ids_by_pair_deinit(struct ids_by_pair *known)
{
    intern_deinit(&known->pairs);
    VEC_DEINIT(&known->ids);
}

void added_frames_deinit(struct added_frames *added)
{
    ids_by_pair_deinit(&added->by_text);
    ids_by_pair_deinit(&added->joined);
    intern_deinit(&added->compiled_frames);
    intern_deinit(&added->tracebacks);
    VEC_DEINIT(&added->frames.ids);
    VEC_DEINIT(&added->parsed.ids);
}

/** `**ret` is UNKNOWN_ID for a new pair. The pointer is valid until the next call. */
static struct error *find_pair(struct ids_by_pair *known, uint32_t first, uint32_t second,
                               uint32_t **ret)
{
    uint32_t pair[] = {first, second}, id;
    TRY(intern_repeated(&known->pairs, KEY_OF(pair), &id));
    if (id >= known->ids.count)
        TRY(VEC_PUSH(&known->ids, UNKNOWN_ID));
    *ret = &known->ids.items[id];
    return NULL;
}

static struct error *count_work(struct added_frames *added, size_t frames)
{
    added->work += frames;
    if (added->work / FRAMES_PER_INPUT_BYTE <= source_offset(added->source) + MAX_STACK_FRAMES)
        return NULL;
    return error_advise(error_create(ERROR_LIMIT,
                                     "its tracebacks add more than the limit of %d frames for "
                                     "each byte of the file",
                                     FRAMES_PER_INPUT_BYTE),
                        "use a snapshot as PyTorch wrote it");
}

static void reverse(struct frame_list *list)
{
    for (size_t low = 0, high = list->ids.count; low + 1 < high; low++, high--) {
        uint32_t frame = list->ids.items[low];
        list->ids.items[low] = list->ids.items[high - 1];
        list->ids.items[high - 1] = frame;
    }
}

static struct error *append_frames(struct added_frames *added, struct id_list frames)
{
    TRY(count_work(added, frames.count));
    for (size_t i = 0; i < frames.count; i++)
        TRY(VEC_PUSH(&added->frames.ids, frames.ids[i]));
    return added->frames.ids.count > MAX_STACK_FRAMES ? error_too_many_frames() : NULL;
}

static struct error *append_traceback(struct added_frames *added, uint32_t text,
                                      enum frame_role role)
{
    uint32_t *traceback;
    TRY(find_pair(&added->by_text, text, role, &traceback));
    if (*traceback == UNKNOWN_ID) {
        added->parsed.ids.count = 0;
        TRY(add_traceback_frames(added->table, intern_key(&added->table->strings, text), role,
                                 &added->parsed));
        reverse(&added->parsed);
        TRY(intern_ids(&added->tracebacks, frame_list_ids(&added->parsed), traceback));
    }
    return append_frames(added, intern_key_ids(&added->tracebacks, *traceback));
}

struct error *add_compiled_frame(struct added_frames *added, uint32_t frame, uint32_t traceback,
                                 uint32_t *ret)
{
    uint32_t pair[] = {frame, traceback};
    return intern(&added->compiled_frames, KEY_OF(pair), ret);
}

/** How many innermost frames belong to a compiled backward graph. */
static size_t count_frames_in_backward(const struct stack_table *table, const struct value *frames,
                                       size_t count)
{
    while (count--) {
        if (frames[count].kind != VALUE_FRAME)
            continue;
        struct frame frame = stack_table_frame(table, frames[count].id);
        if (frame_runs_compiled_backward(&frame))
            return count;
    }
    return 0;
}

struct error *add_compiled_stack(struct added_frames *added, const struct value *frames,
                                 size_t count, uint32_t *ret)
{
    size_t in_backward = count_frames_in_backward(added->table, frames, count);
    added->frames.ids.count = 0;
    for (size_t i = 0; i < count; i++) {
        uint32_t frame = frames[i].id;
        if (frames[i].kind == VALUE_COMPILED_FRAME) {
            const uint32_t *pair = intern_key_ids(&added->compiled_frames, frame).ids;
            frame = pair[0];
            TRY(append_traceback(added, pair[1],
                                 i < in_backward ? ROLE_FORWARD_LINE : ROLE_SOURCE_LINE));
        }
        TRY(VEC_PUSH(&added->frames.ids, frame));
    }
    return stack_table_add_stack(added->table, frame_list_ids(&added->frames), ret);
}

struct error *add_forward_lines(struct added_frames *added, const struct value *texts, size_t count,
                                uint32_t *ret)
{
    added->frames.ids.count = 0;
    while (count--)
        TRY(append_traceback(added, texts[count].id, ROLE_FORWARD_LINE));

    *ret = NO_TRACEBACK;
    return added->frames.ids.count
               ? intern_ids(&added->tracebacks, frame_list_ids(&added->frames), ret)
               : NULL;
}

struct error *join_forward_lines(struct added_frames *added, uint32_t traceback, uint32_t *stack)
{
    uint32_t *joined;
    TRY(find_pair(&added->joined, *stack, traceback, &joined));
    if (*joined == UNKNOWN_ID) {
        struct id_list running = stack_table_stack(added->table, *stack);
        struct id_list forward = intern_key_ids(&added->tracebacks, traceback);
        added->frames.ids.count = 0;
        TRY(append_frames(added, running));
        TRY(count_work(added, forward.count));
        TRY(insert_forward_lines(added->table, &added->frames,
                                 count_frames_in_node(added->table, running), forward));
        TRY(stack_table_add_stack(added->table, frame_list_ids(&added->frames), joined));
    }
    *stack = *joined;
    return NULL;
}
