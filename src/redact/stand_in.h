/* The text that is being redacted, and the stand-ins that go into it. */
#pragma once

#include "base/buffer.h"
#include "stacks/cues.h"

struct redacted_text {
    struct buffer out;
    const char *salt; /* Borrowed. It may be empty. */
};

/** Appends `prefix` and eight hex digits, which depend only on `original` and the salt. */
void add_stand_in(struct redacted_text *text, const char *prefix, struct slice original);

/** The same, but any words of `original` that are cues take the place of `prefix`. */
void add_stand_in_with_cues(struct redacted_text *text, enum name_kind kind, const char *prefix,
                            struct slice original);

bool has_only(struct slice text, const char *characters);

#define DIGITS "0123456789"
#define LOWER_CASE "abcdefghijklmnopqrstuvwxyz"
#define IDENTIFIER_CHARACTERS DIGITS LOWER_CASE "ABCDEFGHIJKLMNOPQRSTUVWXYZ_"
