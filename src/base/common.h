/* Macros that every module needs. */
#pragma once

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
/** -1, 0 or 1, as qsort() wants. */
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

/* For lists of X(ENUMERATOR, "text"). */
#define AS_ENUMERATOR(enumerator, text) enumerator,
#define AS_TEXT(enumerator, text) text,

#define BIT(number) (1U << (number))

#define PRINTF_LIKE(format_at) __attribute__((format(printf, format_at, (format_at) + 1)))
#define ALWAYS_INLINE __attribute__((always_inline)) inline
#define MUST_CHECK __attribute__((warn_unused_result))

/**
 * Calls `function` with the address of a local variable when that leaves its scope. Every _deinit
 * function takes a zeroed object, and one whose _init failed, so this is the usual form:
 *
 *     CLEANUP(thing_deinit) struct thing thing = {0};
 *     TRY(thing_init(&thing));
 */
#define CLEANUP(function) __attribute__((cleanup(function)))
