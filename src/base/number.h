/* Exact numbers, and how they are written for people and read from them. */
#pragma once

#include "base/slice.h"

#include <stdint.h>

enum {
    BILLION = 1000000000
};

/** An integer from -2^63 to 2^64 - 1, which is the range that snapshots use. */
struct integer {
    uint64_t bits; /* Two's complement if `negative`. */
    bool negative;
};

/** A weight: a byte count, or a decimal count from folded text. Sums of these stay exact. */
struct amount {
    uint64_t whole;
    uint32_t billionths;
};

/** A formatted number, returned by value so that it can be used inside one expression. */
struct number_text {
    char text[48];
};

/** For qsort(). */
int compare_uint64(const void *left, const void *right);

/** Reads an optional '-' and digits, and nothing else. */
bool integer_parse(struct slice text, struct integer *ret);
struct number_text integer_format(struct integer number);

/*
 * For tables with millions of numbers: integer_format() and real_format(), in place. `at` must have
 * the room of a number_text. They add no NUL, and give the end.
 */
char *integer_write(char *at, struct integer number);
char *real_write(char *at, double number, int decimals);

static inline struct amount amount_of(uint64_t whole)
{
    return (struct amount){.whole = whole};
}

static inline bool amount_is_zero(struct amount amount)
{
    return !amount.whole && !amount.billionths;
}

/** Returns false if the sum overflowed. */
bool amount_add(struct amount *sum, struct amount more);
/** The absolute difference. */
struct amount amount_distance(struct amount a, struct amount b);
int amount_compare(struct amount a, struct amount b);
double amount_to_double(struct amount amount);

/** The product, rounded down. Returns false if it overflows. */
bool amount_scale(struct amount factor, uint64_t number, uint64_t *ret);

/** The same, to nine places. */
bool amount_multiply(struct amount *product, struct amount factor);

/** Whether `text` is digits, and then perhaps a point and more digits. */
bool is_decimal(struct slice text);
/** Reads text for which is_decimal() holds, to nine places. False for other text or overflow. */
bool amount_parse(struct slice text, struct amount *ret);
/** "1234567.5" and "1,234,567.5". */
struct number_text amount_format_plain(struct amount amount);
struct number_text amount_format(struct amount amount);

/** "1,234" */
struct number_text count_format(uint64_t count);
/** "0x7f3a00000000" */
struct number_text address_format(uint64_t address);
/** A number from 0 to 10^18, to at most nine `decimals`, without trailing zeros, in any locale. */
struct number_text real_format(double number, int decimals);
/** "12.34%", with `decimals` of 1 or 2. */
struct number_text percent_format(double share, int decimals);

/** Reads "30s", "1.5m", "2h", "250ms", or seconds without a unit. */
bool duration_parse(const char *text, double *ret);
/** "250 ms", "1.5 s" or "12 min". */
struct number_text duration_format(double seconds);

/** Reads "1073741824", "1GiB", "1.5 gib" or "500MB". */
bool size_parse(const char *text, uint64_t *ret);
/** Units that are each `step` times the one before. They end with NULL. */
struct scale {
    unsigned step;
    const char *units[8];
};

extern const struct scale BYTE_SCALE;

/** A whole number in the first unit, or one decimal place in a larger unit. */
struct number_text scaled_format(uint64_t number, const struct scale *scale);
/** "512 B" or "1.5 GiB". */
struct number_text size_format(uint64_t bytes);
/** "+1.5 GiB", "-512 B" or "0 B". */
struct number_text change_format(int64_t bytes);

/** How much more `after` is. Both must be below 2^63, as all sums of blocks are. */
static inline int64_t change_between(uint64_t before, uint64_t after)
{
    return (int64_t)after - (int64_t)before;
}

static inline uint64_t magnitude_of(int64_t number)
{
    return number < 0 ? 0 - (uint64_t)number : (uint64_t)number;
}

static inline double share_of(uint64_t part, uint64_t whole)
{
    return whole ? (double)part / (double)whole : 0;
}

/** "s" unless `count` is 1. */
static inline const char *plural(uint64_t count)
{
    return count == 1 ? "" : "s";
}
