/* pprof's profile.proto. Each of the profile's texts is a location, whose id is one higher. */
#include "base/utf8.h"
#include "write/compress.h"
#include "write/export/export.h"
#include "write/export/protobuf.h"

/* Field numbers. */
enum {
    PROFILE_SAMPLE_TYPE = 1,
    PROFILE_SAMPLE = 2,
    PROFILE_MAPPING = 3,
    PROFILE_LOCATION = 4,
    PROFILE_FUNCTION = 5,
    PROFILE_STRING = 6,
    PROFILE_COMMENT = 13,
    PROFILE_DEFAULT_SAMPLE_TYPE = 14,
    TYPE_NAME = 1,
    TYPE_UNIT = 2,
    SAMPLE_LOCATIONS = 1,
    SAMPLE_VALUES = 2,
    SAMPLE_LABEL = 3,
    LABEL_KEY = 1,
    LABEL_TEXT = 2,
    ID = 1,
    MAPPING_FILE = 5,
    MAPPING_HAS_FUNCTIONS = 7,
    MAPPING_HAS_FILENAMES = 8,
    MAPPING_HAS_LINE_NUMBERS = 9,
    LOCATION_MAPPING = 2,
    LOCATION_LINE = 4,
    LINE_FUNCTION = 1,
    LINE_NUMBER = 2,
    FUNCTION_NAME = 2,
    FUNCTION_FILE = 4,
};

enum {
    ONLY_MAPPING = 1
};

struct encoder {
    const struct profile *profile;
    struct intern_table strings;
    struct intern_table functions; /* (name, file), whose id is one lower than pprof's. */
    struct buffer root, message, inner, scratch;
};

static void encoder_deinit(struct encoder *encoder)
{
    intern_deinit(&encoder->strings);
    intern_deinit(&encoder->functions);
    buffer_deinit(&encoder->root);
    buffer_deinit(&encoder->message);
    buffer_deinit(&encoder->inner);
    buffer_deinit(&encoder->scratch);
}

static struct error *find_string(struct encoder *encoder, struct slice text, uint32_t *ret)
{
    buffer_truncate(&encoder->scratch, 0);
    utf8_add_printable(&encoder->scratch, text);
    TRY(buffer_finish(&encoder->scratch, &text));
    return intern(&encoder->strings, text, ret);
}

static struct error *add_string(struct encoder *encoder, struct buffer *message, unsigned field,
                                const char *text)
{
    uint32_t id;
    TRY(find_string(encoder, slice_of(text), &id));
    proto_add_number(message, field, id);
    return NULL;
}

static struct error *add_sample_type(struct encoder *encoder, const char *name, const char *unit)
{
    TRY(add_string(encoder, &encoder->message, TYPE_NAME, name));
    TRY(add_string(encoder, &encoder->message, TYPE_UNIT, unit));
    proto_move_in(&encoder->root, PROFILE_SAMPLE_TYPE, &encoder->message);
    return NULL;
}

/** Without a mapping that has names, pprof searches for an executable to read them from. */
static struct error *add_mapping(struct encoder *encoder)
{
    proto_add_number(&encoder->message, ID, ONLY_MAPPING);
    TRY(add_string(encoder, &encoder->message, MAPPING_FILE, "[memviz]"));
    proto_add_number(&encoder->message, MAPPING_HAS_FUNCTIONS, true);
    proto_add_number(&encoder->message, MAPPING_HAS_FILENAMES, true);
    proto_add_number(&encoder->message, MAPPING_HAS_LINE_NUMBERS, true);
    proto_move_in(&encoder->root, PROFILE_MAPPING, &encoder->message);
    return NULL;
}

/** It gets no system name, or pprof would "demangle" `<module>` to nothing. */
static struct error *find_function(struct encoder *encoder, const struct frame *frame,
                                   uint32_t *ret)
{
    uint32_t key[2];
    size_t known = intern_count(&encoder->functions);
    TRY(find_string(encoder, frame->name, &key[0]));
    TRY(find_string(encoder, frame->filename, &key[1]));
    TRY(intern(&encoder->functions, KEY_OF(key), ret));
    if ((*ret)++ < known)
        return NULL;

    proto_add_number(&encoder->message, ID, *ret);
    proto_add_number(&encoder->message, FUNCTION_NAME, key[0]);
    proto_add_number(&encoder->message, FUNCTION_FILE, key[1]);
    proto_move_in(&encoder->root, PROFILE_FUNCTION, &encoder->message);
    return NULL;
}

static struct error *add_location(struct encoder *encoder, uint32_t text)
{
    struct frame frame = exported_frame(encoder->profile, text);
    uint32_t function;
    TRY(find_function(encoder, &frame, &function));
    proto_add_number(&encoder->inner, LINE_FUNCTION, function);
    proto_add_number(&encoder->inner, LINE_NUMBER, frame.line.bits);

    proto_add_number(&encoder->message, ID, text + 1);
    proto_add_number(&encoder->message, LOCATION_MAPPING, ONLY_MAPPING);
    proto_move_in(&encoder->message, LOCATION_LINE, &encoder->inner);
    proto_move_in(&encoder->root, PROFILE_LOCATION, &encoder->message);
    return NULL;
}

/** Levels that have a key are labels, and not part of the stack. */
static struct error *add_labels(struct encoder *encoder, struct id_list levels)
{
    const struct profile *profile = encoder->profile;
    for (size_t i = 0; i < levels.count; i++) {
        TRY(add_string(encoder, &encoder->inner, LABEL_KEY, profile->measures.prefix_keys[i]));
        TRY(add_string(encoder, &encoder->inner, LABEL_TEXT,
                       profile_label_text(profile, levels.ids[i]).data));
        proto_move_in(&encoder->message, SAMPLE_LABEL, &encoder->inner);
    }
    return NULL;
}

static struct error *add_sample(struct encoder *encoder, size_t index)
{
    const struct profile *profile = encoder->profile;
    uint64_t any = 0;
    for (size_t measure = 0; measure < exported_measures(profile).count; measure++) {
        any |= exported_value(profile, index, measure);
        proto_add_varint(&encoder->inner, exported_value(profile, index, measure));
    }
    if (!any) {
        buffer_truncate(&encoder->inner, 0);
        return NULL;
    }
    proto_move_in(&encoder->message, SAMPLE_VALUES, &encoder->inner);

    struct sample_labels labels = profile_sample_labels(profile, &profile->samples.items[index]);
    size_t keyed = profile->measures.prefix_keys ? labels.prefix.count : 0;
    for (size_t i = labels.count; i-- > keyed;)
        proto_add_varint(&encoder->inner, profile->labels.items[sample_label(&labels, i)].text + 1);
    proto_move_in(&encoder->message, SAMPLE_LOCATIONS, &encoder->inner);

    TRY(add_labels(encoder, (struct id_list){labels.prefix.ids, keyed}));
    proto_move_in(&encoder->root, PROFILE_SAMPLE, &encoder->message);
    return NULL;
}

static struct error *encode(struct encoder *encoder, const char *title, struct slice *ret)
{
    const struct profile *profile = encoder->profile;
    uint32_t empty;
    TRY(intern(&encoder->strings, slice_of(""), &empty));
    struct measures measures = exported_measures(profile);
    for (size_t i = 0; i < measures.count; i++)
        TRY(add_sample_type(encoder, measures.list[i].name, measures.list[i].unit));
    TRY(add_string(encoder, &encoder->root, PROFILE_DEFAULT_SAMPLE_TYPE,
                   measures.list[measures.main].name));
    TRY(add_string(encoder, &encoder->root, PROFILE_COMMENT, title));
    TRY(add_mapping(encoder));

    for (uint32_t text = 0; text < intern_count(&profile->texts); text++)
        TRY(add_location(encoder, text));
    for (size_t i = 0; i < profile->samples.count; i++)
        TRY(add_sample(encoder, i));
    for (uint32_t id = 0; id < intern_count(&encoder->strings); id++)
        proto_add_bytes(&encoder->root, PROFILE_STRING, intern_key(&encoder->strings, id));
    return buffer_finish(&encoder->root, ret);
}

struct error *write_pprof(struct output *out, const struct profile *profile, const char *title)
{
    CLEANUP(encoder_deinit) struct encoder encoder = {.profile = profile};
    CLEANUP(compressor_destroy_at) struct compressor *compressor = NULL;
    struct slice bytes = {0};
    TRY(encode(&encoder, title, &bytes));
    TRY(compressor_create(COMPRESSION_GZIP, out, &compressor));
    return compressor_add(compressor, bytes, true);
}
