/* Labels as people see them in tables and sentences. */
#pragma once

#include "base/slice.h"

/* Control characters, which no label has. */
#define CODE_START "\x02"
#define CODE_END "\x03"

#define END_OF_LOG_HINT                                                                            \
    "This is the moment of the dump. Use --at peak for the most memory, or --at oom for an OOM."

/** A label as people see it. */
struct short_label {
    char text[200];
};

struct short_label short_label_of(struct slice label);
/** The same where room is short: an operator or an autograd node is only its own name. */
struct short_label shortest_label_of(struct slice label);
/** The same for programs, which know a missing stack by its marker. */
struct short_label short_label_for_programs(struct slice label);
/** The same for a sentence, with marks that set it off where a format can. */
struct short_label code_of(struct slice label);
/** code_of() for a site as the subject of a sentence. */
struct short_label site_in_prose(struct slice site);
/** Removes those marks, and those of sizes. */
void prose_make_plain(char *prose);
