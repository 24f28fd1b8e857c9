#include "read/read.h"
#include "read/sniff.h"
#include "read/unpack.h"

#include <cJSON.h>

enum {
    MAX_RULES_BYTES = 16 << 20
};

static struct error *add_words(struct intern_table *words, const cJSON *list)
{
    if (!cJSON_IsArray(list))
        return error_create(ERROR_INVALID, "expected a list of strings");

    size_t index = 0;
    for (const cJSON *word = list->child; word; word = word->next, index++) {
        if (!cJSON_IsString(word) || !word->valuestring[0])
            return error_in_item(error_create(ERROR_INVALID, "expected a string that is not empty"),
                                 index);
        uint32_t id;
        TRY(intern(words, slice_of(word->valuestring), &id));
    }
    return NULL;
}

static struct error *add_categories(struct rules *rules, const cJSON *object)
{
    if (!cJSON_IsObject(object))
        return error_create(ERROR_INVALID, "expected an object");

    for (const cJSON *member = object->child; member; member = member->next) {
        enum category category = category_from_name(slice_of(member->string));
        if (category == CATEGORY_COUNT || category == CATEGORY_UNKNOWN)
            return error_advise(
                error_create(ERROR_INVALID, "unknown category '%.60s'", member->string),
                "use parameters, gradients, optimizer_state, activations, temporaries, inputs, "
                "communication or other");
        TRY(error_in_key(add_words(&rules->categories[category], member), member->string));
    }
    return NULL;
}

static struct error *add_member(struct rules *rules, const cJSON *member)
{
    struct slice key = slice_of(member->string);
    if (slice_is(key, "omit_functions"))
        return error_in_key(add_words(&rules->omit_functions, member), member->string);
    if (slice_is(key, "omit_filenames"))
        return error_in_key(add_words(&rules->omit_filenames, member), member->string);

    if (slice_is(key, "categories"))
        return error_in_key(add_categories(rules, member), member->string);
    return error_create(ERROR_INVALID, "unknown key '%.60s'", member->string);
}

static struct error *syntax_error(struct slice text, const char *stop)
{
    uint64_t line = 1;
    for (const char *at = text.data; at < stop; at++)
        line += *at == '\n';
    return error_at(error_create(ERROR_INVALID, "invalid JSON"), "line", line);
}

static struct error *parse_rules(struct slice text, struct rules *rules)
{
    const char *stop = text.data;
    cJSON *root = cJSON_ParseWithLengthOpts(text.data, text.length, &stop, false);
    struct error *err = NULL;
    if (!root || slice_trim(slice_from(text, (size_t)(stop - text.data))).length)
        err = syntax_error(text, stop);
    else if (!cJSON_IsObject(root))
        err = error_create(ERROR_INVALID, "expected a JSON object");

    for (const cJSON *member = root ? root->child : NULL; member && !err; member = member->next)
        err = add_member(rules, member);

    cJSON_Delete(root);
    return error_advise(
        err,
        "rules look like {\"omit_functions\": [\"wrapper\"], "
        "\"omit_filenames\": [\"/torch/nn/\"], \"categories\": {\"inputs\": [\"loader.py\"]}}");
}

static struct error *load_rules(struct source **in, struct rules *rules)
{
    TRY(unpack_compressed(in));
    if (sniff(source_window(*in)) == CONTENT_UTF16)
        return sniff_refuse(source_window(*in));

    TRY(source_fill(*in, MAX_RULES_BYTES + 1));
    if (!(*in)->finished)
        return error_create(ERROR_LIMIT, "this is too large for a rules file");
    return parse_rules(slice_skip_byte_order_mark(source_window(*in)), rules);
}

struct error *read_rules(int fd, struct rules *rules)
{
    struct source *in;
    TRY(source_create(fd, UINT64_MAX, &in));
    struct error *err = load_rules(&in, rules);
    source_destroy(in);
    return err;
}
