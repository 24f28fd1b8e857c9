/*
 * Errors are values. A call that can fail returns an error, or NULL when all went well, and the
 * caller owns it. An error has a cause, and gains a place and advice on its way up.
 *
 * The functions that add to an error return it, and pass NULL through, so they can wrap any call.
 */
#pragma once

#include "base/common.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum error_kind {
    ERROR_NO_MEMORY,
    ERROR_SYSTEM,    /* A read, a write or another system call failed. */
    ERROR_USAGE,     /* The command line makes no sense. */
    ERROR_INVALID,   /* The input is damaged. */
    ERROR_FOREIGN,   /* The input is something else, which a search of a directory skips. */
    ERROR_EMPTY,     /* There is too little of the input to tell what it is. */
    ERROR_CUT_SHORT, /* The input ends too early. */
    ERROR_LIMIT,     /* The input passes one of the limits in the manual. */
    ERROR_NOTE,      /* Only as a warning: no fault, but the result is easy to misread. */
};

enum {
    ERROR_PART_SIZE = 400,
    ERROR_MESSAGE_SIZE = 3 * ERROR_PART_SIZE + 8
};

struct error {
    enum error_kind kind;
    bool is_placed;               /* The place is whole, and no path to add to. */
    size_t file_length;           /* Of the name of a file that the place begins with. */
    char place[ERROR_PART_SIZE];  /* "segments[3].size" or "byte 17"; may be empty. */
    char cause[ERROR_PART_SIZE];  /* May quote the input, so clean it before showing it. */
    char advice[ERROR_PART_SIZE]; /* The way out; may be empty. */
};

/** Returns from the calling function if `call` fails. */
#define TRY(call)                                                                                  \
    do {                                                                                           \
        struct error *failure_ = (call);                                                           \
        if (failure_)                                                                              \
            return failure_;                                                                       \
    } while (0)

#define NEVER_NULL __attribute__((returns_nonnull))

/** The shared out-of-memory error: reporting it cannot fail. */
static inline struct error *error_no_memory(void)
{
    extern struct error no_memory_error;
    return &no_memory_error;
}

NEVER_NULL PRINTF_LIKE(2) struct error *error_create(enum error_kind kind, const char *format, ...);
/** "cannot ACTION: " and the system's words for `number`, an errno value. */
NEVER_NULL struct error *error_from_errno(const char *action, int number);
/** A copy of `err` whose place begins with the name of its file. */
NEVER_NULL struct error *error_copy_with_file(const struct error *err, const char *file);
void error_destroy(struct error *err);

/** Sets the advice, unless the error has some. */
PRINTF_LIKE(2) struct error *error_advise(struct error *err, const char *format, ...);
/* The slow paths of the three functions below. */
void error_set_offset(struct error *err, const char *unit, uint64_t number);
void error_prepend_key(struct error *err, const char *key);
void error_prepend_index(struct error *err, size_t index);

/** Sets the place to "UNIT NUMBER", such as "byte 17", unless the error has a place. */
static inline struct error *error_at(struct error *err, const char *unit, uint64_t number)
{
    if (err)
        error_set_offset(err, unit, number);
    return err;
}

/** These two put a step in front of the error's path. A place set by error_at() stays as it is. */
static inline struct error *error_in_key(struct error *err, const char *key)
{
    if (err)
        error_prepend_key(err, key);
    return err;
}

static inline struct error *error_in_item(struct error *err, size_t index)
{
    if (err)
        error_prepend_index(err, index);
    return err;
}

/** Writes "PLACE: CAUSE; ADVICE", leaving out the empty parts. */
void error_describe(const struct error *err, char message[ERROR_MESSAGE_SIZE]);
