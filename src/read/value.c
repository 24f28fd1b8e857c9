#include "read/value.h"

#include "base/bounds.h"

static const char *const KEY_NAMES[KEY_COUNT] = {SCHEMA_KEYS(AS_TEXT)};

const char *key_name(enum key key)
{
    return KEY_NAMES[key];
}

struct error *value_store_init(struct value_store *store, struct stack_table *stacks,
                               struct event_log *log, struct added_frames *added)
{
    *store = (struct value_store){.stacks = stacks, .log = log, .added = added};

    uint32_t id;
    for (size_t key = 0; key < KEY_COUNT; key++)
        TRY(intern(&stacks->strings, slice_of(KEY_NAMES[key]), &id));
    for (enum action action = 0; action < ACTION_COUNT; action++)
        TRY(intern(&stacks->strings, slice_of(action_name(action)), &id));
    return NULL;
}

void value_store_deinit(struct value_store *store)
{
    arena_deinit(&store->items);
    intern_deinit(&store->pairs);
    VEC_DEINIT(&store->frame_ids);
    VEC_DEINIT(&store->literal_key);
}

struct value value_of_double(const struct value_store *store, double number)
{
    const double exact_below = 0x1p53;
    struct value real = {.kind = VALUE_REAL, .real = number};
    if (store->literal)
        return real;
    if (number == 0x1p64)
        return value_of_kind(VALUE_HUGE_INTEGER);
    if (!(number > -exact_below && number < exact_below) || (double)(int64_t)number != number)
        return real;
    return value_of_integer((struct integer){(uint64_t)(int64_t)number, number < 0});
}

struct error *value_make_integer(struct value_store *store, struct slice digits, struct value *ret)
{
    struct integer number;
    *ret = integer_parse(digits, &number)
               ? value_of_integer(number)
               : value_of_kind(store->literal ? VALUE_DIGITS : VALUE_HUGE_INTEGER);
    return ret->kind == VALUE_DIGITS ? intern(&store->stacks->strings, digits, &ret->id) : NULL;
}

struct error *value_make_text(struct value_store *store, struct slice text, struct value *ret)
{
    bool is_huge = text.length > MAX_NAME_BYTES && !store->literal;
    *ret = value_of_kind(is_huge ? VALUE_HUGE_TEXT : VALUE_TEXT);
    return is_huge ? NULL : intern_repeated(&store->stacks->strings, text, &ret->id);
}

void fields_gather(struct fields *fields, const struct value *items, size_t count)
{
    *fields = (struct fields){{0}};
    for (size_t i = 0; i + 1 < count; i += 2) {
        if (items[i].kind == VALUE_TEXT && items[i].id < KEY_COUNT)
            fields->of[items[i].id] = items[i + 1].kind == VALUE_NULL ? NULL : &items[i + 1];
    }
}

const char *value_describe(const struct value *value)
{
    static const char *const NAMES[] = {
        [VALUE_NULL] = "null",
        [VALUE_BOOL] = "true or false",
        [VALUE_INTEGER] = "an integer",
        [VALUE_HUGE_INTEGER] = "an integer of more than 64 bits",
        [VALUE_REAL] = "a floating-point number",
        [VALUE_TEXT] = "text",
        [VALUE_HUGE_TEXT] = "text",
        [VALUE_DIGITS] = "an integer of more than 64 bits",
        [VALUE_LIST] = "a list",
        [VALUE_MAP] = "a dict",
        [VALUE_FRAME] = "a frame",
        [VALUE_COMPILED_FRAME] = "a frame",
        [VALUE_TRACEBACK] = "a list of texts",
        [VALUE_STACK] = "a list of frames",
        [VALUE_PAIR] = "two integers",
        [VALUE_EVENTS] = "an event",
        [VALUE_EVENT_LOG] = "a list of events",
        [VALUE_SKIPPED_EVENTS] = "events",
        [VALUE_OBJECT] = "an object that is not plain data",
        [VALUE_OPEN] = "an unfinished container",
    };
    return NAMES[value->kind];
}
