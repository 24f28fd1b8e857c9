#include "redact/redact.h"

#include "allocator/settings.h"
#include "read/root_keys.h"
#include "redact/keys.h"
#include "redact/texts.h"

/** What a text or a container of the original became when it was last seen. */
struct copy {
    uint8_t rule; /* RULE_DROP if it has not been seen. */
    bool is_in_recorder;
    uint32_t id;
};

struct key_facts {
    bool is_seen, is_noted;
    uint8_t rule, recorder_rule;
};

struct redactor {
    const struct plain_data *from;
    struct plain_data *to;
    struct redacted_text text;
    bool is_in_recorder;

    struct copy *texts, *containers;
    struct key_facts *keys; /* By string. */
    struct buffer items;    /* The keys in `to->containers` of the copies that are unfinished. */
    struct root_keys dropped;
};

static void redactor_deinit(struct redactor *redactor)
{
    buffer_deinit(&redactor->text.out);
    buffer_deinit(&redactor->items);
    free(redactor->texts);
    free(redactor->containers);
    free(redactor->keys);
}

static struct error *make_text(struct redactor *redactor, struct slice text, struct datum *ret)
{
    uint32_t id;
    TRY(intern(&redactor->to->strings, text, &id));
    *ret = (struct datum){DATUM_TEXT, id};
    return NULL;
}

/** Takes what has been added to `redactor->text`. */
static struct error *finish_text(struct redactor *redactor, struct datum *ret)
{
    struct slice text;
    TRY(buffer_finish(&redactor->text.out, &text));
    buffer_truncate(&redactor->text.out, 0);
    return make_text(redactor, text, ret);
}

static void add_by_rule(struct redacted_text *text, enum rule rule, struct slice original)
{
    switch (rule) {
    case RULE_TRACEBACK:
        redact_traceback(text, original);
        break;
    case RULE_ANNOTATION:
        redact_annotation(text, original);
        break;
    case RULE_WORD:
        redact_word(text, original);
        break;
    case RULE_SETTINGS:
        settings_keep_valid(original, &text->out);
        break;
    case RULE_VERSION:
        redact_version(text, original);
        break;
    case RULE_DEVICE_NAME:
        buffer_add(&text->out, original);
        break;
    default:
        add_stand_in(text, rule == RULE_LABEL ? "label_" : "name_", original);
    }
}

static struct error *copy_text(struct redactor *redactor, struct datum text, enum rule rule,
                               struct datum *ret)
{
    struct slice original = plain_data_text(redactor->from, text);
    if (original.length)
        add_by_rule(&redactor->text, rule, original);
    return finish_text(redactor, ret);
}

static struct slice member_text(const struct plain_data *data, struct datum map, const char *key)
{
    struct datum member = plain_data_member(data, map, key);
    return member.kind == DATUM_TEXT ? plain_data_text(data, member) : slice_of("");
}

/** Whose code a frame is depends on its file, its function and its line together. */
static struct error *copy_frame_text(struct redactor *redactor, struct datum map, bool is_path,
                                     struct datum *ret)
{
    const struct plain_data *from = redactor->from;
    struct frame frame = {member_text(from, map, "filename"), member_text(from, map, "name"),
                          .line.bits = plain_data_member(from, map, "line").bits};
    (is_path ? redact_frame_path : redact_frame_function)(&redactor->text, &frame);
    return finish_text(redactor, ret);
}

static bool is_number(struct datum datum)
{
    return datum.kind == DATUM_NATURAL || datum.kind == DATUM_NEGATIVE || datum.kind == DATUM_REAL;
}

/** `member` is a key and its value, in a map that has the rule `parent`. */
static enum rule rule_of_member(struct redactor *redactor, const struct datum *member,
                                enum rule parent)
{
    if (member[0].kind != DATUM_TEXT)
        return RULE_DROP;

    struct slice key = plain_data_text(redactor->from, member[0]);
    struct key_facts *facts = &redactor->keys[member[0].bits];
    if (!facts->is_seen)
        *facts = (struct key_facts){.is_seen = true,
                                    .rule = (uint8_t)rule_of_key(key, false),
                                    .recorder_rule = (uint8_t)rule_of_key(key, true)};

    enum rule rule = redactor->is_in_recorder ? facts->recorder_rule : facts->rule;
    if (rule == RULE_OF_PARENT)
        rule = parent;
    if (parent == RULE_COUNTERS)
        rule =
            is_number(member[1]) && has_only(key, DIGITS LOWER_CASE "._") ? RULE_PLAIN : RULE_DROP;
    if (rule == RULE_DROP && !facts->is_noted) {
        facts->is_noted = true;
        root_keys_add_text(&redactor->dropped, key);
    }
    return rule;
}

static struct error *copy_datum(struct redactor *redactor, struct datum datum, enum rule rule,
                                struct datum *ret);

static struct error *add_member(struct redactor *redactor, struct datum map,
                                const struct datum *member, enum rule parent)
{
    enum rule rule = rule_of_member(redactor, member, parent);
    if (rule == RULE_DROP)
        return NULL;

    struct slice key = plain_data_text(redactor->from, member[0]);
    struct datum copies[2];
    TRY(make_text(redactor, key, &copies[0]));
    if (parent == RULE_FRAME && member[1].kind == DATUM_TEXT &&
        slice_is_among(key, "filename name"))
        TRY(copy_frame_text(redactor, map, slice_is(key, "filename"), &copies[1]));
    else
        TRY(copy_datum(redactor, member[1], rule, &copies[1]));
    buffer_add(&redactor->items, KEY_OF(copies));
    return NULL;
}

static struct error *add_item(struct redactor *redactor, struct datum item, enum rule rule)
{
    struct datum copy;
    TRY(copy_datum(redactor, item, rule, &copy));
    buffer_add(&redactor->items, KEY_OF(copy));
    return NULL;
}

static struct error *copy_container(struct redactor *redactor, struct datum container,
                                    enum rule rule, struct datum *ret)
{
    struct data_items items = plain_data_items(redactor->from, container);
    size_t start = redactor->items.bytes.count;
    bool is_map = container.kind == DATUM_MAP;
    buffer_add_byte(&redactor->items, (char)container.kind);
    for (size_t i = 0; i < items.count; i += is_map ? 2 : 1)
        TRY(is_map ? add_member(redactor, container, &items.of[i], rule)
                   : add_item(redactor, items.of[i], rule));

    struct slice keys;
    uint32_t id;
    TRY(buffer_finish(&redactor->items, &keys));
    TRY(intern(&redactor->to->containers, slice_from(keys, start), &id));
    buffer_truncate(&redactor->items, start);
    *ret = (struct datum){container.kind, id};

    /* The facts only tell the encoder what to cache, for which the original's are near enough. */
    struct container_facts facts = redactor->from->facts.items[container.bits];
    return id == redactor->to->facts.count ? VEC_PUSH(&redactor->to->facts, facts) : NULL;
}

static struct error *copy_datum(struct redactor *redactor, struct datum datum, enum rule rule,
                                struct datum *ret)
{
    if (rule == RULE_LABEL && datum.kind != DATUM_TEXT)
        return make_text(redactor, slice_of(""), ret);

    /* No size or address is beyond 64 bits. */
    *ret = datum.kind == DATUM_DIGITS ? (struct datum){DATUM_NULL, 0} : datum;
    if (datum.kind != DATUM_TEXT && !datum_is_container(datum))
        return NULL;

    bool is_in_recorder = redactor->is_in_recorder, is_text = datum.kind == DATUM_TEXT;
    struct copy *known = &(is_text ? redactor->texts : redactor->containers)[datum.bits];
    if (known->rule != rule || known->is_in_recorder != is_in_recorder) {
        redactor->is_in_recorder = is_in_recorder || rule == RULE_RECORDER;
        TRY((is_text ? copy_text : copy_container)(redactor, datum, rule, ret));
        redactor->is_in_recorder = is_in_recorder;
        *known = (struct copy){(uint8_t)rule, is_in_recorder, (uint32_t)ret->bits};
    }
    ret->bits = known->id;
    return NULL;
}

struct error *redact_snapshot(const struct plain_data *data, const char *salt,
                              struct warnings *warnings, struct plain_data *ret)
{
    CLEANUP(redactor_deinit) struct redactor redactor = {data, ret, .text.salt = salt};
    TRY(ALLOCATE(&redactor.texts, intern_count(&data->strings)));
    TRY(ALLOCATE(&redactor.keys, intern_count(&data->strings)));
    TRY(ALLOCATE(&redactor.containers, data->facts.count));
    TRY(copy_datum(&redactor, data->root, RULE_PLAIN, &ret->root));
    if (!redactor.dropped.count)
        return NULL;

    return ADD_NOTE(warnings, "unknown keys are left out: %s; they could hold private text",
                    root_keys_finish(&redactor.dropped));
}
