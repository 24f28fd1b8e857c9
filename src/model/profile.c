#include "model/profile.h"

#include "base/utf8.h"

void profile_deinit(struct profile *profile)
{
    intern_deinit(&profile->texts);
    intern_deinit(&profile->label_keys);
    VEC_DEINIT(&profile->labels);
    intern_deinit(&profile->paths);
    VEC_DEINIT(&profile->samples);
    intern_deinit(&profile->place_names);
    VEC_DEINIT(&profile->places);
    VEC_DEINIT(&profile->measures.values);
    intern_deinit(&profile->variants);
}

struct error *profile_add_label(struct profile *profile, struct slice text, enum label_kind kind,
                                uint32_t *ret)
{
    uint32_t key[2] = {0, kind};
    TRY(intern(&profile->texts, text, &key[0]));
    TRY(intern(&profile->label_keys, KEY_OF(key), ret));
    if (*ret < profile->labels.count)
        return NULL;
    return VEC_PUSH(&profile->labels, (struct label){.text = key[0], .kind = kind});
}

struct error *profile_set_place(struct profile *profile, uint32_t label, const struct frame *frame)
{
    uint32_t text = profile->labels.items[label].text;
    while (profile->places.count <= text)
        TRY(VEC_PUSH(&profile->places, (struct place){0}));

    struct place *place = &profile->places.items[text];
    if (place->is_frame)
        return NULL;

    /* Python's "no line" is -1, which may be written as 2^64 - 1. */
    *place = (struct place){true, .line = frame->line.bits <= INT32_MAX ? frame->line.bits : 0};
    TRY(intern(&profile->place_names, frame->filename, &place->file));
    return intern(&profile->place_names, frame->name, &place->function);
}

bool profile_place(const struct profile *profile, uint32_t text, struct frame *ret)
{
    if (text >= profile->places.count || !profile->places.items[text].is_frame)
        return false;

    const struct place *place = &profile->places.items[text];
    *ret = (struct frame){intern_key(&profile->place_names, place->file),
                          intern_key(&profile->place_names, place->function),
                          {.bits = place->line},
                          ROLE_CODE};
    return true;
}

struct sample_labels profile_sample_labels(const struct profile *profile,
                                           const struct sample *sample)
{
    struct id_list prefix = intern_key_ids(&profile->paths, sample->prefix);
    struct id_list stack = intern_key_ids(&profile->paths, sample->stack);
    return (struct sample_labels){prefix, stack, prefix.count + stack.count};
}

struct error *profile_add_variants(struct profile *profile, const uint32_t *paths, uint32_t *ret)
{
    TRY(intern_ids(&profile->variants, (struct id_list){paths, FRAME_CHOICE_COUNT}, ret));
    ++*ret;
    return NULL;
}

struct error *label_escape(struct buffer *out, struct slice name, struct slice *ret)
{
    buffer_truncate(out, 0);
    utf8_add_printable(out, name);
    TRY(buffer_finish(out, ret));

    char *text = out->bytes.items;
    for (char *semicolon = text; (semicolon = strchr(semicolon, ';'));)
        *semicolon = ':';

    /* A reader of folded text would take a final " 3" for a second count. */
    char *space = strrchr(text, ' ');
    if (space && is_decimal(slice_of(space + 1)))
        *space = '_';
    return NULL;
}

bool label_split(struct slice text, struct label_parts *ret)
{
    for (size_t at = 0; at < text.length; at++) {
        if (text.data[at] != ':')
            continue;

        struct slice rest = slice_from(text, at + 1);
        size_t sign = slice_starts_with(rest, "-");
        size_t end = sign + slice_count_leading_digits(slice_from(rest, sign));
        if (end > sign && slice_starts_with(slice_from(rest, end), ":")) {
            *ret = (struct label_parts){slice_until(text, at), slice_until(rest, end),
                                        slice_from(rest, end + 1)};
            return true;
        }
    }
    return false;
}
