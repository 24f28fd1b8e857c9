/*
 * What the static program carries in place of the machine's locales, iconv modules and terminfo.
 * cmake/static_tables.c writes these tables from those of the machine that builds it.
 *
 * The linker sends each call of a function F that cmake/Static.cmake lists to __wrap_F in this
 * folder, calls from inside ncurses too. So all other objects are those of the usual program.
 */
#pragma once

#include <stddef.h>
#include <stdint.h>

/** The answer of wcwidth() from `first` until the next range. They ascend from 0. */
struct width_range {
    uint32_t first;
    int width;
};

extern const struct width_range WIDTH_RANGES[];
extern const size_t WIDTH_RANGE_COUNT;

enum {
    BYTE_VALUES = 256,
    NO_CHARACTER = 0xFFFF,
    /* These are the surrogates, which are no characters. */
    FIRST_TABLE = 0xD800,
    MOST_TABLES = 0x800,
};

/** For each byte: its code point, NO_CHARACTER, or FIRST_TABLE plus the next byte's table. */
extern const uint16_t BYTE_TABLES[][BYTE_VALUES];

/** An encoding in which a character does not depend on those before it. */
struct byte_encoding {
    const char *name;
    size_t table; /* For a character's first byte. */
};

extern const struct byte_encoding BYTE_ENCODINGS[];
extern const size_t BYTE_ENCODING_COUNT;

#define CARRIED_TERMINAL "screen-256color"

/** Its description, in the form that ncurses takes as the value of TERMINFO. */
extern const char CARRIED_TERMINFO[];
