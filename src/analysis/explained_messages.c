#include "analysis/explained_messages.h"

static struct error *begin_names(const struct oom_log *log, struct stack_options options,
                                 struct explained_messages *explained)
{
    if (patterns_are_empty(&options.user_code.patterns))
        TRY(find_user_package(&log->stacks, &options.user_code.package));
    if (!options.full_paths) {
        options.short_paths = &explained->short_paths;
        TRY(find_short_paths(&log->stacks, &options.user_code, GRANULARITY_LINE,
                             &explained->short_paths));
    }
    return owner_names_init(&explained->names, &log->stacks, &options, NULL, BY_SITE);
}

static bool is_selected(const struct selection *selection, const struct oom_message *message)
{
    int32_t device = message->kind == MESSAGE_HOST ? HOST_DEVICE : message->device;
    return !selection->has_device || selection->device == device ||
           (message->kind != MESSAGE_HOST && device == UNKNOWN_DEVICE &&
            selection->device != HOST_DEVICE);
}

static struct error *add_last_to_group(struct explained_messages *explained, uint32_t site)
{
    const struct explained_message *last = &VEC_LAST(&explained->list);
    const struct oom_message *message = last->message;
    const uint64_t key[] = {(uintptr_t)message->file,  message->rank,
                            (uint64_t)message->device, message->kind,
                            last->verdict.verdict,     site};

    uint32_t id;
    TRY(intern(&explained->group_keys, KEY_OF(key), &id));
    if (id == explained->groups.count)
        TRY(VEC_PUSH(&explained->groups, (struct message_group){.first_line = message->line}));
    explained->groups.items[id].count++;
    explained->groups.items[id].last = explained->list.count - 1;
    return NULL;
}

static struct error *add_message(struct explained_messages *explained,
                                 const struct oom_message *message)
{
    struct owner_name site = {.name = NO_INDEX, .via = NO_INDEX};
    if (message->stack != EMPTY_STACK)
        TRY(name_site(&explained->names, message->stack, &site));

    explained->failed_file_count +=
        !explained->list.count || VEC_LAST(&explained->list).message->file != message->file;
    TRY(VEC_PUSH(&explained->list,
                 (struct explained_message){message, judge_message(message),
                                            owner_text(&explained->names, site.name),
                                            owner_text(&explained->names, site.via)}));
    return add_last_to_group(explained, site.name);
}

struct error *explain_messages(const struct oom_log *log, const struct query *query,
                               struct explained_messages *ret)
{
    TRY(begin_names(log, query->stacks, ret));
    for (size_t i = 0; i < log->messages.count; i++) {
        if (is_selected(&query->selection, &log->messages.items[i]))
            TRY(add_message(ret, &log->messages.items[i]));
    }
    return NULL;
}

void explained_messages_deinit(struct explained_messages *explained)
{
    VEC_DEINIT(&explained->list);
    VEC_DEINIT(&explained->groups);
    owner_names_deinit(&explained->names);
    intern_deinit(&explained->short_paths);
    intern_deinit(&explained->group_keys);
}

size_t choose_examples(const struct explained_messages *explained, size_t most, size_t *ret)
{
    bool is_chosen[MESSAGE_HOST + 1][MESSAGE_CAUSE_COUNT] = {{false}};
    size_t count = 0;
    for (size_t i = explained->list.count; i-- > 0 && count < most;) {
        const struct explained_message *each = &explained->list.items[i];
        if (is_chosen[each->message->kind][each->verdict.cause])
            continue;

        is_chosen[each->message->kind][each->verdict.cause] = true;
        memmove(ret + 1, ret, count++ * sizeof(*ret));
        ret[0] = i;
    }
    return count;
}
