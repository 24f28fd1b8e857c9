#include "base/utf8.h"
#include "read/read.h"
#include "read/settings/small_json.h"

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
        if (!utf8_is_valid(slice_of(word->valuestring)))
            return error_advise(error_create(ERROR_INVALID, "a name is not valid UTF-8"),
                                "save the file as UTF-8");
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

static struct error *add_members(const cJSON *object, void *rules)
{
    for (const cJSON *member = object->child; member; member = member->next)
        TRY(add_member(rules, member));
    return NULL;
}

struct error *read_rules(int fd, struct rules *rules)
{
    return error_advise(
        visit_small_json_file(fd, add_members, rules),
        "rules look like {\"omit_functions\": [\"wrapper\"], "
        "\"omit_filenames\": [\"/torch/nn/\"], \"categories\": {\"inputs\": [\"loader.py\"]}}");
}
