/* What the unit tests share. */
#pragma once

#include "base/output.h"
#include "model/flame_tree.h"
#include "read/read.h"

#include <criterion/criterion.h>

/** A string literal as a slice, NULs included. */
#define BYTES(literal) ((struct slice){(literal), sizeof(literal) - 1})

/** Fails the test with the error's message, if there is an error. */
void must(struct error *err);
/** Checks that there is an error whose message holds `words`, and destroys it. */
void expect_error(struct error *err, const char *words);
void expect_text(struct slice actual, const char *expected);

/** A temporary file with these contents, positioned at its start. */
FILE *file_of(struct slice contents);

struct loaded {
    struct snapshot snapshot;
    struct warnings warnings;
};

struct error *load(struct slice contents, struct loaded *ret);
/** The same, with the log. */
struct error *load_history(struct slice contents, struct loaded *ret);
/** Checks that `contents` is refused with a message that holds `words`. */
void expect_refusal(struct slice contents, const char *words);
void loaded_deinit(struct loaded *loaded);

/** The frames of a block of the snapshot, as "file:line:name" joined by spaces, innermost first. */
void expect_frames(const struct loaded *loaded, size_t block, const char *expected);

struct profile profile_of(const char *folded);
void expect_folded(const struct profile *profile, const char *expected);

/** Collects what is written to `out`. */
struct capture {
    struct output out;
    char *text;
    size_t length;
};

void capture_begin(struct capture *capture);
/** The caller frees the result. */
char *capture_end(struct capture *capture);
