/* The parts of a snapshot that only a replay needs: event logs, annotations and settings. */
#include "allocator/settings.h"
#include "read/event.h"
#include "read/schema.h"

#include <stdio.h>

/** Appends a copy of the events that an item of an event log stands for. */
static struct error *copy_events(struct schema *schema, const struct value *item)
{
    struct event_log *log = &schema->snapshot->log;
    if (item->kind != VALUE_EVENTS) {
        struct fields fields;
        TRY(schema_open_record(schema, item, "an event", &fields));
        return event_add(&schema->store, &fields);
    }

    TRY(schema_count_records(schema, item->count));
    if (item->count >= INT32_MAX - log->events.count)
        return error_no_memory();
    for (uint32_t i = 0; i < item->count; i++)
        TRY(VEC_PUSH(&log->events, log->events.items[item->id + i]));
    return NULL;
}

static struct error *add_event_log(struct schema *schema, int32_t device, const struct value *list)
{
    struct event_log *log = &schema->snapshot->log;
    if (list->kind == VALUE_EVENT_LOG) {
        TRY(schema_count_records(schema, list->count));
        return VEC_PUSH(&log->devices, (struct device_log){device, list->id, list->count, 0});
    }
    if (list->kind != VALUE_LIST)
        return error_mistyped("a list of events", list);

    /* Some event is invalid, or is in the list twice, so they are not yet in one run. */
    size_t first = log->events.count;
    for (size_t i = 0; i < list->count; i++) {
        size_t index = log->events.count - first;
        TRY(error_in_item(copy_events(schema, &list->items[i]), index));
    }
    struct device_log device_log = {device, (uint32_t)first,
                                    .count = (uint32_t)(log->events.count - first)};
    return device_log.count ? VEC_PUSH(&log->devices, device_log) : NULL;
}

static struct error *add_event_logs(struct schema *schema, const struct value *list)
{
    if (list->kind != VALUE_LIST || list->count > INT32_MAX)
        return error_mistyped("a list with a list of events for each device", list);
    for (size_t i = 0; i < list->count; i++)
        TRY(error_in_item(add_event_log(schema, (int32_t)i, &list->items[i]), i));
    return NULL;
}

/** A replay does not depend on annotations, so one of an unknown form is skipped. */
static struct error *add_annotations(struct schema *schema, const struct value *list)
{
    for (size_t i = 0; list->kind == VALUE_LIST && i < list->count; i++) {
        struct fields fields;
        if (list->items[i].kind != VALUE_MAP)
            continue;
        TRY(schema_open_record(schema, &list->items[i], "an annotation", &fields));
        if (!fields_hold(&fields, KEY_NAME, VALUE_TEXT) ||
            !fields_hold(&fields, KEY_STAGE, VALUE_TEXT) ||
            !fields_hold(&fields, KEY_TIME, VALUE_INTEGER) || fields.of[KEY_TIME]->bits > INT64_MAX)
            continue;

        struct annotation annotation = {
            .time_us = (int64_t)fields.of[KEY_TIME]->bits,
            .name = fields.of[KEY_NAME]->id,
            .is_start =
                slice_is(snapshot_string(schema->snapshot, fields.of[KEY_STAGE]->id), "START"),
        };
        error_destroy(get_device(&fields, &annotation.device));
        TRY(VEC_PUSH(&schema->snapshot->log.annotations, annotation));
    }
    return NULL;
}

/** The keys are "1", "2", "4" and so on: the start of a size range in MiB. */
static void set_roundup_divisions(struct snapshot *snapshot, const struct value *map)
{
    for (size_t i = 0; map->kind == VALUE_MAP && i < map->count; i += 2) {
        const struct value *key = &map->items[i], *divisions = key + 1;
        struct integer start;
        if (key->kind != VALUE_TEXT || !integer_parse(snapshot_string(snapshot, key->id), &start) ||
            divisions->kind != VALUE_INTEGER || divisions->bits > UINT32_MAX)
            continue;
        for (size_t slot = 0; slot < ROUNDUP_SLOTS; slot++) {
            if (start.bits == (uint64_t)1 << slot)
                snapshot->settings.roundup_divisions[slot] = (uint32_t)divisions->bits;
        }
    }
}

static void apply_setting(struct snapshot *snapshot, struct slice name, const struct value *value)
{
    struct settings *settings = &snapshot->settings;
    if (slice_is(name, "expandable_segments"))
        settings->expandable_segments = value->kind == VALUE_BOOL && value->bits;
    else if (slice_is(name, "max_split_size") && value->kind == VALUE_INTEGER)
        settings->max_split_size = value->bits < MAX_EVENT_SIZE ? value->bits : 0;
    else if (slice_is(name, "roundup_power2_divisions"))
        set_roundup_divisions(snapshot, value);
    else if (slice_is(name, "release_lock_on_cudamalloc"))
        settings->release_lock_on_cudamalloc = value->kind == VALUE_BOOL && value->bits;
    else if (slice_is(name, "graph_capture_record_stream_reuse") ||
             slice_is(name, "PYTORCH_ALLOC_CONF"))
        settings->may_have_no_split_pools = true;
}

/** Some settings are only in the string. What memviz cannot read of it keeps its default. */
static void apply_settings_string(struct snapshot *snapshot, const struct value *map)
{
    for (size_t i = 0; i < map->count; i += 2) {
        const struct value *key = &map->items[i], *value = key + 1;
        if (key->kind != VALUE_TEXT || value->kind != VALUE_TEXT)
            continue;

        struct slice name = snapshot_string(snapshot, key->id);
        if (slice_starts_with(name, "PYTORCH_") && slice_ends_with(name, "_ALLOC_CONF")) {
            snapshot->settings.variable = key->id;
            snapshot->settings.text = value->id;
            error_destroy(
                settings_parse(snapshot_string(snapshot, value->id), &snapshot->settings));
            break;
        }
    }
    snapshot->heap.large_segment_size = snapshot->settings.large_segment_size;
}

/** Lists the size ranges that are rounded, as "1MiB:4 2MiB:4". */
static struct error *list_roundup_divisions(struct snapshot *snapshot, uint32_t name)
{
    char text[ROUNDUP_SLOTS * 24] = "";
    for (unsigned slot = 0; slot < ROUNDUP_SLOTS; slot++) {
        size_t used = strlen(text);
        if (snapshot->settings.roundup_divisions[slot])
            snprintf(text + used, sizeof(text) - used, "%s%uMiB:%u", used ? " " : "", 1U << slot,
                     snapshot->settings.roundup_divisions[slot]);
    }

    struct setting setting = {.name = name, .is_text = true};
    TRY(intern(&snapshot->stacks.strings, slice_of(text), &setting.value));
    return text[0] ? VEC_PUSH(&snapshot->settings.all, setting) : NULL;
}

static struct error *list_setting(struct snapshot *snapshot, uint32_t name,
                                  const struct value *value)
{
    struct setting setting = {
        .name = name, .value = value->id, .is_text = value->kind == VALUE_TEXT};
    if (slice_is(snapshot_string(snapshot, name), "roundup_power2_divisions"))
        return list_roundup_divisions(snapshot, name);

    struct number_text text;
    if (value->kind == VALUE_INTEGER)
        text = integer_format((struct integer){value->bits, value->negative});
    else if (value->kind == VALUE_BOOL)
        snprintf(text.text, sizeof(text.text), "%s", value->bits ? "true" : "false");
    else if (value->kind == VALUE_REAL && value->real > 0 && value->real < 1e15)
        text = real_format(value->real, 6);
    else if (!setting.is_text)
        return NULL;

    if (!setting.is_text)
        TRY(intern(&snapshot->stacks.strings, slice_of(text.text), &setting.value));
    return VEC_PUSH(&snapshot->settings.all, setting);
}

static struct error *add_settings(struct schema *schema, const struct value *map)
{
    if (map->kind != VALUE_MAP)
        return NULL;

    /* The other keys come second, as they hold what really was in force. */
    schema->snapshot->settings.is_recorded = map->count > 0;
    apply_settings_string(schema->snapshot, map);
    for (size_t i = 0; i < map->count; i += 2) {
        const struct value *key = &map->items[i], *value = key + 1;
        if (key->kind != VALUE_TEXT)
            continue;
        TRY(schema_count_records(schema, value->count / 64));
        apply_setting(schema->snapshot, snapshot_string(schema->snapshot, key->id), value);
        TRY(list_setting(schema->snapshot, key->id, value));
    }
    return NULL;
}

bool schema_wants_history(const struct schema *schema, enum key key)
{
    return schema->store.log &&
           (key == KEY_DEVICE_TRACES || key == KEY_HOST_TRACES || key == KEY_ANNOTATIONS ||
            key == KEY_SETTINGS || key == KEY_RECORDING);
}

struct error *schema_add_history(struct schema *schema, enum key key, const struct value *value)
{
    if (value->kind == VALUE_NULL)
        return NULL;

    struct error *err = key == KEY_DEVICE_TRACES ? add_event_logs(schema, value)
                        : key == KEY_HOST_TRACES ? add_event_log(schema, HOST_DEVICE, value)
                        : key == KEY_ANNOTATIONS ? add_annotations(schema, value)
                        : key == KEY_RECORDING   ? schema_add_recording(schema, value)
                                                 : add_settings(schema, value);
    return error_in_key(err, key_name(key));
}
