#include "read/settings/saved_stats.h"

#include "model/heap.h"
#include "read/file_list.h"
#include "read/settings/small_json.h"

#define LARGEST_EXACT 9007199254740992.0

struct stats_reader {
    struct baseline *baseline;
    VEC(struct site) sites; /* Of the device being read. They borrow from the document. */
};

bool is_saved_stats(struct slice start)
{
    return slice_contains(start, "\"files\"") && slice_contains(start, "\"devices\"") &&
           !slice_contains(start, "\"total_size\"") && !slice_contains(start, "\"device_traces\"");
}

/** Of a repeated key, the last counts, as in a snapshot. */
static const cJSON *member_of(const cJSON *object, const char *key)
{
    const cJSON *found = NULL;
    for (const cJSON *each = cJSON_IsObject(object) ? object->child : NULL; each; each = each->next)
        found = strcmp(each->string, key) == 0 ? each : found;
    return found;
}

static struct error *expected(const char *what, const char *key)
{
    return error_in_key(error_create(ERROR_INVALID, "expected %s", what), key);
}

static struct error *get_number(const cJSON *object, const char *key, uint64_t *ret)
{
    double number = cJSON_GetNumberValue(member_of(object, key));
    if (!(number >= 0 && number <= LARGEST_EXACT) || (double)(uint64_t)number != number)
        return expected("a whole number", key);
    *ret = (uint64_t)number;
    return NULL;
}

static struct error *add_site(struct stats_reader *reader, const cJSON *row)
{
    const char *name = cJSON_GetStringValue(member_of(row, "site"));
    if (!name)
        return expected("a string", "site");

    struct site site = {.name = slice_of(name)};
    TRY(get_number(row, "bytes", &site.bytes));
    TRY(get_number(row, "count", &site.count));

    const char *via = cJSON_GetStringValue(member_of(row, "via"));
    if (via) {
        site.vias = arena_allocate(&reader->baseline->arena, sizeof(*site.vias));
        if (!site.vias)
            return error_no_memory();
        site.vias[site.via_count++] = (struct via){slice_of(via), site.bytes};
    }
    return VEC_PUSH(&reader->sites, site);
}

static struct error *get_sites(struct stats_reader *reader, const cJSON *rows,
                               struct baseline_peak *peak)
{
    peak->has_sites = cJSON_IsArray(rows);
    reader->sites.count = 0;

    for (const cJSON *row = peak->has_sites ? rows->child : NULL; row; row = row->next) {
        TRY(error_in_item(add_site(reader, row), reader->sites.count));
        peak->sites.other -= MIN(peak->sites.other, VEC_LAST(&reader->sites).bytes);
    }
    peak->sites.items = reader->sites.items;
    peak->sites.count = reader->sites.count;
    return NULL;
}

static bool has_history(const cJSON *device)
{
    const char *history = cJSON_GetStringValue(member_of(device, "history"));
    return !history || strcmp(history, "none") != 0;
}

static struct error *add_device(struct stats_reader *reader, const cJSON *device,
                                struct baseline_peak peak)
{
    if (!cJSON_IsNumber(member_of(device, "device")))
        return expected("a number", "device");
    peak.device = member_of(device, "device")->valueint;
    peak.is_known = has_history(device) || (peak.is_known && peak.device != HOST_DEVICE);

    TRY(error_in_key(get_number(member_of(device, "peak"), "allocated", &peak.bytes), "peak"));
    const cJSON *recording = member_of(device, "recording");
    uint64_t total = peak.bytes;
    peak.is_before_log = cJSON_IsTrue(member_of(recording, "peak_before_log"));
    if (peak.is_before_log)
        TRY(error_in_key(get_number(recording, "log_peak_allocated", &total), "recording"));

    peak.sites = (struct sites){.total = total, .other = total};
    TRY(error_in_key(get_sites(reader, member_of(device, "peak_sites"), &peak), "peak_sites"));
    return baseline_add(reader->baseline, &peak);
}

static struct error *add_file(struct stats_reader *reader, const cJSON *file)
{
    const cJSON *devices = member_of(file, "devices");
    const char *name = cJSON_GetStringValue(member_of(file, "file"));
    if (!cJSON_IsArray(devices))
        return expected("a list", "devices");

    struct baseline_peak peak = {.rank = name ? job_file_named(name).rank : UNNUMBERED};
    /* A GPU without events was idle while another's were recorded. The host is recorded apart. */
    for (const cJSON *device = devices->child; device; device = device->next)
        peak.is_known |=
            has_history(device) && cJSON_GetNumberValue(member_of(device, "device")) >= 0;

    size_t index = 0;
    for (const cJSON *device = devices->child; device; device = device->next)
        TRY(error_in_key(error_in_item(add_device(reader, device, peak), index++), "devices"));
    return NULL;
}

static struct error *add_files(const cJSON *root, void *reader)
{
    const cJSON *files = member_of(root, "files");
    if (cJSON_GetNumberValue(member_of(root, "schema")) > 1)
        return error_advise(error_create(ERROR_INVALID, "a later memviz wrote these statistics"),
                            "upgrade memviz");
    if (!cJSON_IsArray(files))
        return expected("a list", "files");

    size_t index = 0;
    for (const cJSON *file = files->child; file; file = file->next)
        TRY(error_in_key(error_in_item(add_file(reader, file), index++), "files"));
    return NULL;
}

struct error *read_saved_stats(struct source *in, struct baseline *baseline)
{
    struct stats_reader reader = {.baseline = baseline};
    struct error *err = visit_small_json(in, add_files, &reader);
    VEC_DEINIT(&reader.sites);
    return error_advise(err, "save the baseline again with memviz stats --format json");
}
