#include "read/read.h"
#include "read/settings/small_json.h"

struct budget_reader {
    struct budget *budget;
    unsigned seen; /* A bit for each limit, and then one for the baseline. */
};

static struct error *set_limit(struct limit *limit, enum limit_kind kind, const cJSON *value)
{
    bool is_valid;
    if (!limit_takes_value(kind)) {
        is_valid = cJSON_IsBool(value);
        limit->is_set = cJSON_IsTrue(value);
    } else if (cJSON_IsNumber(value)) {
        is_valid = value->valuedouble >= 0 && value->valuedouble <= 0x1p53 &&
                   limit_parse(kind, real_format(value->valuedouble, 9).text, limit);
    } else {
        is_valid = cJSON_IsString(value) && limit_parse(kind, value->valuestring, limit);
    }

    return is_valid ? NULL
                    : error_advise(error_create(ERROR_INVALID, "this is not a valid limit"),
                                   "use %s", limit_form(kind));
}

static struct error *set_baseline(struct budget *budget, const cJSON *value)
{
    if (!cJSON_IsString(value) || !value->valuestring[0])
        return error_create(ERROR_INVALID, "expected the name of a file");
    budget->baseline = strdup(value->valuestring);
    return budget->baseline ? NULL : error_no_memory();
}

static struct error *add_member(struct budget_reader *reader, const cJSON *member)
{
    enum limit_kind kind = limit_from_name(member->string);
    bool is_baseline = strcmp(member->string, "baseline") == 0;
    if (kind == LIMIT_COUNT && !is_baseline)
        return error_advise(error_create(ERROR_INVALID, "unknown key '%.60s'", member->string),
                            "the keys are max_peak, max_peak_reserved, max_allocated, "
                            "max_reserved, max_fragmentation, max_growth, baseline, no_oom and "
                            "no_leaks");
    if (reader->seen & BIT(kind))
        return error_advise(error_create(ERROR_INVALID, "'%s' appears twice", member->string),
                            "keep one of them");
    reader->seen |= BIT(kind);

    return error_in_key(is_baseline ? set_baseline(reader->budget, member)
                                    : set_limit(&reader->budget->limits[kind], kind, member),
                        member->string);
}

static struct error *add_members(const cJSON *object, void *reader)
{
    for (const cJSON *member = object->child; member; member = member->next) {
        if (strcmp(member->string, "schema") != 0)
            TRY(add_member(reader, member));
        else if (!cJSON_IsNumber(member))
            return error_in_key(error_create(ERROR_INVALID, "expected a number"), member->string);
        else if (member->valueint != 1)
            return error_advise(
                error_create(ERROR_INVALID, "this memviz knows only budgets of schema 1"),
                "upgrade memviz");
    }
    return NULL;
}

struct error *read_budget(int fd, struct budget *budget)
{
    return error_advise(visit_small_json_file(fd, add_members, &(struct budget_reader){budget, 0}),
                        "a budget looks like {\"max_peak\": \"70GiB\", \"no_oom\": true}");
}
