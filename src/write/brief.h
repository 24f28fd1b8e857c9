/* Labels as people see them in tables and sentences. */
#pragma once

#include "base/slice.h"

/* Control characters, which no brief has. */
#define CODE_START "\x02"
#define CODE_END "\x03"

/** A label as people see it. */
struct brief {
    char text[200];
};

struct brief brief_of(struct slice label);
/** The same for a sentence, with marks that set it off where a format can. */
struct brief code_of(struct slice label);
/** Removes those marks. */
void prose_make_plain(char *prose);
