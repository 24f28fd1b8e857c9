#include "model/stack_table.h"

#include "base/bounds.h"

struct frame_key {
    uint32_t filename;
    uint32_t name;
    uint64_t line;
    uint32_t line_is_negative;
    uint32_t role;
};

struct error *stack_table_init(struct stack_table *table)
{
    *table = (struct stack_table){0};
    uint32_t id;
    TRY(intern(&table->strings, slice_of(""), &id));
    return stack_table_add_stack(table, (struct id_list){0}, &id);
}

void stack_table_deinit(struct stack_table *table)
{
    intern_deinit(&table->strings);
    intern_deinit(&table->frames);
    intern_deinit(&table->stacks);
}

static size_t long_name_bytes(struct frame frame)
{
    size_t length = frame.filename.length + frame.name.length;
    return length - MIN(length, (size_t)LONG_NAME_BYTES);
}

static struct error *add_frame(struct stack_table *table, struct frame_key key, uint32_t *ret)
{
    size_t count = intern_count(&table->frames);
    TRY(intern(&table->frames, KEY_OF(key), ret));
    if (*ret == count)
        table->long_name_total += long_name_bytes(stack_table_frame(table, *ret));
    return table->long_name_total > MAX_LONG_NAME_TOTAL ? error_too_many_long_names() : NULL;
}

struct error *stack_table_add_frame(struct stack_table *table, uint32_t filename, uint32_t name,
                                    struct integer line, uint32_t *ret)
{
    struct frame_key key = {filename, name, line.bits, line.negative, ROLE_CODE};
    return add_frame(table, key, ret);
}

struct error *stack_table_add_line(struct stack_table *table, uint32_t filename,
                                   struct integer line, uint32_t *ret)
{
    struct frame_key key = {filename, 0, line.bits, line.negative, ROLE_LINE};
    TRY(intern_repeated(&table->strings, slice_of(""), &key.name));
    return add_frame(table, key, ret);
}

struct error *stack_table_copy_frame(struct stack_table *table, const struct frame *frame,
                                     uint32_t *ret)
{
    if (frame->filename.length > MAX_NAME_BYTES || frame->name.length > MAX_NAME_BYTES)
        return error_name_too_long();

    struct frame_key key = {0, 0, frame->line.bits, frame->line.negative, frame->role};
    TRY(intern(&table->strings, frame->filename, &key.filename));
    TRY(intern(&table->strings, frame->name, &key.name));
    return add_frame(table, key, ret);
}

struct error *stack_table_change_role(struct stack_table *table, uint32_t id, enum frame_role role,
                                      uint32_t *ret)
{
    struct frame_key key =
        *(const struct frame_key *)(const void *)intern_key(&table->frames, id).data;
    key.role = role;
    return add_frame(table, key, ret);
}

struct frame stack_table_frame(const struct stack_table *table, uint32_t id)
{
    const struct frame_key *key = (const void *)intern_key(&table->frames, id).data;
    return (struct frame){
        .filename = intern_key(&table->strings, key->filename),
        .name = intern_key(&table->strings, key->name),
        .line = {key->line, key->line_is_negative},
        .role = key->role,
    };
}

struct error *stack_table_add_stack(struct stack_table *table, struct id_list frames, uint32_t *ret)
{
    if (frames.count > MAX_STACK_FRAMES)
        return error_too_many_frames();

    size_t count = intern_count(&table->stacks);
    TRY(intern_ids(&table->stacks, frames, ret));

    uint64_t total = 0;
    for (size_t i = 0; *ret == count && table->long_name_total && i < frames.count; i++)
        total += long_name_bytes(stack_table_frame(table, frames.ids[i]));
    return total > MAX_LONG_NAME_TOTAL ? error_too_many_long_names() : NULL;
}

struct id_list stack_table_stack(const struct stack_table *table, uint32_t id)
{
    return intern_key_ids(&table->stacks, id);
}
