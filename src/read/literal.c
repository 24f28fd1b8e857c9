#include "read/literal.h"

#include "base/bounds.h"

/* A real pickle is 5 to 50 times larger as JSON. */
enum {
    MAX_EXPANSION = 10000,
    ALWAYS_ALLOWED_SIZE = 1 << 26,
};

struct error *literal_begin(struct value_store *store, struct plain_data *data)
{
    /* The pickle reader's shortcut takes id 0 for the empty list. */
    struct value empty;
    store->literal = data;
    return literal_make_container(store, VALUE_LIST, NULL, 0, &empty);
}

static struct datum datum_of(const struct value *value)
{
    switch (value->kind) {
    case VALUE_NULL:
        return (struct datum){DATUM_NULL, 0};
    case VALUE_BOOL:
        return (struct datum){DATUM_BOOL, value->bits};
    case VALUE_INTEGER:
        return (struct datum){value->negative ? DATUM_NEGATIVE : DATUM_NATURAL, value->bits};
    case VALUE_REAL:
        return (struct datum){DATUM_REAL, value->bits};
    case VALUE_DIGITS:
        return (struct datum){DATUM_DIGITS, value->id};
    case VALUE_HUGE_INTEGER:
        return (struct datum){DATUM_TOO_LARGE, 0};
    case VALUE_TEXT:
        return (struct datum){DATUM_TEXT, value->id};
    case VALUE_LIST:
        return (struct datum){DATUM_LIST, value->id};
    case VALUE_MAP:
        return (struct datum){DATUM_MAP, value->id};
    default:
        return (struct datum){DATUM_OTHER, 0};
    }
}

static struct error *add_facts(struct value_store *store, const struct value *items, size_t count)
{
    struct container_facts facts = {.size = 1, .depth = 1};
    for (size_t i = 0; i < count; i++) {
        const struct value *item = &items[i];
        uint64_t size = 1;
        if (item->kind == VALUE_TEXT || item->kind == VALUE_DIGITS)
            size += intern_key(&store->stacks->strings, item->id).length;
        if (item->kind == VALUE_LIST || item->kind == VALUE_MAP) {
            const struct container_facts *inner = &store->literal->facts.items[item->id];
            size = inner->size;
            facts.depth = MAX(facts.depth, (uint8_t)(inner->depth + 1));
        }
        facts.size += MIN(size, UINT64_MAX - facts.size);
    }
    return facts.depth > MAX_NESTING ? error_too_deep() : VEC_PUSH(&store->literal->facts, facts);
}

struct error *literal_make_container(struct value_store *store, enum value_kind kind,
                                     const struct value *items, size_t count, struct value *ret)
{
    struct plain_data *data = store->literal;
    size_t length = 1 + count * sizeof(struct datum);
    TRY(VEC_RESERVE(&store->literal_key, length));

    char *key = store->literal_key.items;
    key[0] = kind == VALUE_MAP ? DATUM_MAP : DATUM_LIST;
    for (size_t i = 0; i < count; i++)
        ((struct datum *)(key + 1))[i] = datum_of(&items[i]);

    uint32_t id;
    TRY(intern(&data->containers, (struct slice){key, length}, &id));
    if (id == data->facts.count)
        TRY(add_facts(store, items, count));
    *ret = value_with_id(kind, id);
    return NULL;
}

static void list_root_keys(const struct plain_data *data, struct root_keys *keys)
{
    if (data->root.kind != DATUM_MAP)
        return;

    struct data_items items = plain_data_items(data, data->root);
    for (size_t i = 0; i < items.count; i += 2) {
        if (items.of[i].kind == DATUM_TEXT)
            root_keys_add_text(keys, plain_data_text(data, items.of[i]));
    }
}

/** Checks only the root, so that a damaged snapshot can still be converted and inspected. */
static struct error *check_root(struct schema *schema, const struct plain_data *data)
{
    struct datum segments = data->root;
    if (segments.kind == DATUM_MAP)
        segments = plain_data_member(data, segments, key_name(KEY_SEGMENTS));

    if (segments.kind == DATUM_LIST) {
        struct data_items items = plain_data_items(data, segments);
        if (data->root.kind == DATUM_MAP || !items.count ||
            (items.of[0].kind == DATUM_MAP &&
             plain_data_member(data, items.of[0], key_name(KEY_BLOCKS)).kind == DATUM_LIST))
            return NULL;
    }
    if (data->root.kind == DATUM_MAP &&
        plain_data_member(data, data->root, key_name(KEY_TRACE_EVENTS)).kind == DATUM_LIST)
        return error_advise(
            error_create(ERROR_FOREIGN, "this is a torch.profiler trace, not a memory snapshot"),
            "it is JSON already, and gzip or zstd will make it smaller");

    list_root_keys(data, &schema->root_keys);
    return schema_no_segments(schema, false);
}

static struct error *check_size(const struct plain_data *data, const struct source *in)
{
    uint64_t size = data->facts.items[data->root.bits].size;
    if (size > ALWAYS_ALLOWED_SIZE && size / MAX_EXPANSION > source_offset(in))
        return error_advise(
            error_create(
                ERROR_LIMIT,
                "when written out, its shared objects would pass the limit of %s times its size",
                count_format(MAX_EXPANSION).text),
            "use a snapshot as PyTorch wrote it");
    if (size > in->limit)
        return error_advise(error_create(ERROR_LIMIT,
                                         "when written out, it would pass the input limit of %s",
                                         size_format(in->limit).text),
                            "raise it with --max-input");
    return NULL;
}

static struct error *find_shared(struct plain_data *data)
{
    AUTO_FREE bool *is_used = NULL;
    TRY(ALLOCATE(&is_used, data->facts.count));

    /* What is in a shared container is written more than once too. */
    for (uint32_t id = (uint32_t)data->facts.count; id-- > 0;) {
        struct data_items items = plain_data_items(data, plain_data_container(data, id));
        for (const struct datum *item = items.of; item < items.of + items.count; item++) {
            if (!datum_is_container(*item))
                continue;
            data->facts.items[item->bits].is_shared =
                is_used[item->bits] || data->facts.items[id].is_shared;
            is_used[item->bits] = true;
        }
    }
    return NULL;
}

struct error *literal_finish(struct schema *schema, const struct value *root)
{
    struct plain_data *data = schema->store.literal;
    data->root = datum_of(root);
    data->strings = schema->store.stacks->strings;
    schema->store.stacks->strings = (struct intern_table){0};

    TRY(check_root(schema, data));
    TRY(check_size(data, schema->source));
    return find_shared(data);
}
