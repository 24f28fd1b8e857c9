/* The key that `memviz record` adds. docs/record.md has its format. */
#include "read/schema.h"

enum {
    RECORDING_VERSION = 1,
    MAX_RECORDED_DEVICES = 1024,
    MAX_TENSOR_LISTS = 256,
};

/** A null value if it is absent, or `map` is no map. */
static const struct value *member(const struct schema *schema, const struct value *map,
                                  const char *name)
{
    static const struct value ABSENT = {.kind = VALUE_NULL};
    for (size_t i = 0; map->kind == VALUE_MAP && i < map->count; i += 2) {
        const struct value *key = &map->items[i];
        if (key->kind == VALUE_TEXT && slice_is(snapshot_string(schema->snapshot, key->id), name))
            return key + 1;
    }
    return &ABSENT;
}

static bool get_amount(const struct schema *schema, const struct value *map, const char *name,
                       uint64_t *ret)
{
    const struct value *value = member(schema, map, name);
    bool is_valid = value->kind == VALUE_INTEGER && value->bits < MAX_EVENT_SIZE;
    *ret = is_valid ? value->bits : 0;
    return is_valid;
}

static uint32_t get_text(const struct schema *schema, const struct value *map, const char *name)
{
    const struct value *value = member(schema, map, name);
    return value->kind == VALUE_TEXT ? value->id : EMPTY_STRING;
}

static bool get_lifetime(const struct schema *schema, const struct value *map, struct lifetime *ret)
{
    return get_amount(schema, map, "allocated", &ret->allocated) &&
           get_amount(schema, map, "active", &ret->active) &&
           get_amount(schema, map, "requested", &ret->requested) &&
           get_amount(schema, map, "reserved", &ret->reserved) &&
           get_amount(schema, map, "ooms", &ret->oom_count) &&
           get_amount(schema, map, "retries", &ret->retry_count);
}

static struct error *add_addresses(struct schema *schema, const struct value *list,
                                   enum category category)
{
    struct recording *recording = &schema->snapshot->recording;
    for (size_t i = 0; list->kind == VALUE_PAIR && i < 2; i++) {
        const uint64_t *pair = (const void *)intern_key(&schema->store.pairs, list->id).data;
        TRY(VEC_PUSH(&recording->tensors, (struct recorded_tensor){pair[i], category}));
    }
    if (list->kind != VALUE_LIST)
        return NULL;

    TRY(schema_count_records(schema, list->count / 8));
    for (size_t i = 0; i < list->count; i++) {
        if (list->items[i].kind == VALUE_INTEGER)
            TRY(VEC_PUSH(&recording->tensors,
                         (struct recorded_tensor){list->items[i].bits, category}));
    }
    return NULL;
}

static struct error *add_tensor_list(struct schema *schema, int32_t device, const struct value *map)
{
    struct recording *recording = &schema->snapshot->recording;
    uint64_t time_us;
    bool has_time = get_amount(schema, map, "time_us", &time_us);
    if (recording->lists.count == MAX_TENSOR_LISTS ||
        (!has_time && member(schema, map, "time_us")->kind != VALUE_NULL))
        return NULL;

    TRY(schema_count_records(schema, map->count / 64));
    struct tensor_list list = {device, has_time ? (int64_t)time_us : AT_DUMP,
                               .first = recording->tensors.count};
    TRY(add_addresses(schema, member(schema, map, "parameters"), CATEGORY_PARAMETERS));
    TRY(add_addresses(schema, member(schema, map, "gradients"), CATEGORY_GRADIENTS));
    TRY(add_addresses(schema, member(schema, map, "optimizer_state"), CATEGORY_OPTIMIZER_STATE));
    list.count = recording->tensors.count - list.first;
    return VEC_PUSH(&recording->lists, list);
}

static struct error *add_device(struct schema *schema, const struct value *map)
{
    uint64_t index;
    if (!get_amount(schema, map, "device", &index) || index > INT32_MAX)
        return NULL;

    struct recorded_device device = {(int32_t)index, .name = get_text(schema, map, "name")};
    device.has_size = get_amount(schema, map, "total_memory", &device.size) &&
                      get_amount(schema, map, "driver_free", &device.driver_free) && device.size &&
                      device.driver_free <= device.size;
    device.has_lifetime = get_lifetime(schema, member(schema, map, "lifetime"), &device.lifetime);

    const struct value *fraction = member(schema, map, "memory_fraction");
    if (fraction->kind == VALUE_REAL && fraction->real > 0 && fraction->real < 1)
        device.memory_fraction = fraction->real;
    TRY(VEC_PUSH(&schema->snapshot->recording.devices, device));

    const struct value *lists = member(schema, map, "tensors");
    for (size_t i = 0;
         lists->kind == VALUE_LIST && i < MIN(lists->count, (uint32_t)MAX_TENSOR_LISTS); i++)
        TRY(add_tensor_list(schema, device.device, &lists->items[i]));
    return NULL;
}

struct error *schema_add_recording(struct schema *schema, const struct value *value)
{
    uint64_t version;
    if (!get_amount(schema, value, "version", &version))
        return NULL;
    if (version > RECORDING_VERSION)
        return ADD_WARNING(schema->warnings,
                           "a later memviz recorded this file, so what it added to the snapshot is "
                           "not used; install that version to see it");

    schema->snapshot->recording.reason = get_text(schema, value, "reason");
    const struct value *devices = member(schema, value, "devices");
    for (size_t i = 0;
         devices->kind == VALUE_LIST && i < MIN(devices->count, (uint32_t)MAX_RECORDED_DEVICES);
         i++) {
        TRY(schema_count_records(schema, devices->items[i].count / 64));
        TRY(add_device(schema, &devices->items[i]));
    }
    return NULL;
}
