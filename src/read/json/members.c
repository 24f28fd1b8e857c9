#include "read/json/members.h"

static const char *skip_space(const char *at, const char *end)
{
    while (at < end && is_space(*at))
        at++;
    return at;
}

static const char *skip_string(const char *at, const char *end)
{
    for (at++; at < end && *at != '"'; at++)
        at += *at == '\\' && at + 1 < end;
    return at < end ? at + 1 : end;
}

static const char *skip_value(const char *at, const char *end)
{
    if (at < end && *at == '"')
        return skip_string(at, end);

    size_t depth = 0;
    while (at < end && (depth || (*at != ',' && !is_space(*at)))) {
        depth += (size_t)(*at == '[' || *at == '{') - (*at == ']' || *at == '}');
        at = *at == '"' ? skip_string(at, end) : at + 1;
    }
    return at;
}

struct json_members json_members_of(struct slice value)
{
    bool is_container = value.length >= 2 && (value.data[0] == '{' || value.data[0] == '[');
    return (struct json_members){is_container ? (struct slice){value.data + 1, value.length - 2}
                                              : slice_of(""),
                                 is_container && value.data[0] == '{', true, false};
}

/** Moves past `wanted` and the space after it. Returns NULL if something else comes. */
static const char *expect(const char *at, const char *end, char wanted)
{
    return at < end && *at == wanted ? skip_space(at + 1, end) : NULL;
}

bool json_members_next(struct json_members *members, struct slice *key, struct slice *value)
{
    const char *end = members->rest.data + members->rest.length;
    const char *at = skip_space(members->rest.data, end);
    if (at == end)
        return false;

    at = members->is_first ? at : expect(at, end, ',');
    *key = slice_of("");
    if (at && members->is_object) {
        const char *key_end = at < end && *at == '"' ? skip_string(at, end) : NULL;
        *key = json_unquoted((struct slice){at, key_end ? (size_t)(key_end - at) : 0});
        at = key_end ? expect(skip_space(key_end, end), end, ':') : NULL;
    }

    const char *value_end = at ? skip_value(at, end) : NULL;
    members->is_damaged = value_end == at;
    if (members->is_damaged)
        return false;

    *value = (struct slice){at, (size_t)(value_end - at)};
    *members = (struct json_members){
        {value_end, (size_t)(end - value_end)}, members->is_object, false, false};
    return true;
}

struct json_size json_size_of(struct slice text)
{
    struct json_size size = {0};
    const char *at = text.data, *end = text.data + text.length;
    for (size_t depth = 0; at < end; at = *at == '"' ? skip_string(at, end) : at + 1) {
        bool opens = *at == '[' || *at == '{';
        depth += (size_t)opens - (depth && (*at == ']' || *at == '}'));
        size.parts += opens || *at == ',';
        size.depth = depth > size.depth ? depth : size.depth;
    }
    return size;
}
