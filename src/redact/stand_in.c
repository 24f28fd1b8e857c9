#include "redact/stand_in.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

void add_stand_in(struct redacted_text *text, const char *prefix, struct slice original)
{
    XXH64_hash_t seed = XXH3_64bits(text->salt, strlen(text->salt));
    XXH64_hash_t hash = XXH3_64bits_withSeed(original.data, original.length, seed);
    buffer_format(&text->out, "%s%08x", prefix, (unsigned)(hash >> 32));
}

void add_stand_in_with_cues(struct redacted_text *text, enum name_kind kind, const char *prefix,
                            struct slice original)
{
    size_t start = text->out.bytes.count;
    add_cue_words(kind, original, &text->out);
    add_stand_in(text, text->out.bytes.count > start ? "" : prefix, original);
}

bool has_only(struct slice text, const char *characters)
{
    for (size_t i = 0; i < text.length; i++) {
        if (!text.data[i] || !strchr(characters, text.data[i]))
            return false;
    }
    return true;
}
