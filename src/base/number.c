#include "base/number.h"

#include "base/common.h"

#include <inttypes.h>
#include <stdio.h>
#include <strings.h>

int compare_uint64(const void *left, const void *right)
{
    uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;
    return COMPARE(a, b);
}

static bool parse_digits(struct slice digits, uint64_t *ret)
{
    *ret = 0;
    for (size_t i = 0; i < digits.length; i++) {
        if (!is_digit(digits.data[i]) || __builtin_mul_overflow(*ret, 10, ret) ||
            __builtin_add_overflow(*ret, digits.data[i] - '0', ret))
            return false;
    }
    return digits.length > 0;
}

bool integer_parse(struct slice text, struct integer *ret)
{
    bool minus = text.length && text.data[0] == '-';
    uint64_t magnitude;
    if (!parse_digits(slice_from(text, minus), &magnitude))
        return false;

    *ret = (struct integer){minus ? 0 - magnitude : magnitude, minus && magnitude};
    return !minus || magnitude <= (uint64_t)1 << 63;
}

static size_t count_digits(uint64_t number)
{
    size_t count = 1;
    for (; number >= 100000000; number /= 100000000)
        count += 8;
    bool is_long = number >= 10000;
    uint32_t rest = (uint32_t)(is_long ? number / 10000 : number);
    return count + (is_long ? 4 : 0) + (rest >= 10) + (rest >= 100) + (rest >= 1000);
}

static void write_two_digits(char *at, uint64_t number)
{
    static const char PAIRS[] = "00010203040506070809101112131415161718192021222324"
                                "25262728293031323334353637383940414243444546474849"
                                "50515253545556575859606162636465666768697071727374"
                                "75767778798081828384858687888990919293949596979899";
    memcpy(at, &PAIRS[2 * number], 2);
}

/** `count` digits, with leading zeros. */
static char *write_digits(char *at, uint64_t number, size_t count)
{
    size_t left = count;
    for (; left >= 4; left -= 4, number /= 10000) {
        uint32_t four = (uint32_t)(number % 10000);
        write_two_digits(at + left - 4, four / 100);
        write_two_digits(at + left - 2, four % 100);
    }
    if (left >= 2)
        write_two_digits(at + left - 2, (uint32_t)number % 100);
    if (left % 2)
        *at = (char)('0' + (left == 1 ? number : (uint32_t)number / 100));
    return at + count;
}

char *integer_write(char *at, struct integer number)
{
    uint64_t magnitude = number.negative ? 0 - number.bits : number.bits;
    if (number.negative)
        *at++ = '-';
    return write_digits(at, magnitude, count_digits(magnitude));
}

struct number_text integer_format(struct integer number)
{
    struct number_text out;
    *integer_write(out.text, number) = '\0';
    return out;
}

bool amount_add(struct amount *sum, struct amount more)
{
    uint32_t billionths = sum->billionths + more.billionths;
    bool carry = billionths >= BILLION;
    sum->billionths = carry ? billionths - BILLION : billionths;
    return !__builtin_add_overflow(sum->whole, more.whole, &sum->whole) &&
           !__builtin_add_overflow(sum->whole, (uint64_t)carry, &sum->whole);
}

struct amount amount_distance(struct amount a, struct amount b)
{
    struct amount high = amount_compare(a, b) > 0 ? a : b;
    struct amount low = amount_compare(a, b) > 0 ? b : a;
    bool borrow = high.billionths < low.billionths;
    return (struct amount){high.whole - low.whole - borrow,
                           high.billionths + (borrow ? BILLION : 0U) - low.billionths};
}

int amount_compare(struct amount a, struct amount b)
{
    if (a.whole != b.whole)
        return COMPARE(a.whole, b.whole);
    return COMPARE(a.billionths, b.billionths);
}

double amount_to_double(struct amount amount)
{
    return (double)amount.whole + (double)amount.billionths / BILLION;
}

bool amount_scale(struct amount factor, uint64_t number, uint64_t *ret)
{
    uint64_t fraction =
        number / BILLION * factor.billionths + number % BILLION * factor.billionths / BILLION;
    return !__builtin_mul_overflow(factor.whole, number, ret) &&
           !__builtin_add_overflow(*ret, fraction, ret);
}

static bool add_product(struct amount *sum, struct amount factor, uint64_t number)
{
    struct amount product = {0, (uint32_t)(number % BILLION * factor.billionths % BILLION)};
    return amount_scale(factor, number, &product.whole) && amount_add(sum, product);
}

bool amount_multiply(struct amount *product, struct amount factor)
{
    struct amount number = *product;
    *product =
        (struct amount){0, (uint32_t)((uint64_t)number.billionths * factor.billionths / BILLION)};
    return add_product(product, factor, number.whole) &&
           add_product(product, (struct amount){0, number.billionths}, factor.whole);
}

bool is_decimal(struct slice text)
{
    size_t digits = slice_count_leading_digits(text);
    if (digits == 0 || digits == text.length)
        return digits > 0;

    struct slice fraction = slice_from(text, digits + 1);
    return text.data[digits] == '.' && slice_count_leading_digits(fraction) == fraction.length;
}

bool amount_parse(struct slice text, struct amount *ret)
{
    *ret = amount_of(0);
    if (!is_decimal(text) || !parse_digits(slice_split(&text, '.'), &ret->whole))
        return false;

    uint32_t place = BILLION / 10;
    for (size_t i = 0; i < text.length && place; i++, place /= 10)
        ret->billionths += (uint32_t)(text.data[i] - '0') * place;

    bool rounds_up = text.length > 9 && text.data[9] >= '5';
    return amount_add(ret, (struct amount){.billionths = rounds_up});
}

static char *write_amount(char *at, struct amount amount)
{
    at = integer_write(at, (struct integer){.bits = amount.whole});
    if (!amount.billionths)
        return at;

    *at++ = '.';
    at = write_digits(at, amount.billionths, 9);
    while (at[-1] == '0')
        at--;
    return at;
}

struct number_text amount_format_plain(struct amount amount)
{
    struct number_text out;
    *write_amount(out.text, amount) = '\0';
    return out;
}

struct number_text amount_format(struct amount amount)
{
    struct number_text plain = amount_format_plain(amount);
    size_t digits = strcspn(plain.text, ".");

    struct number_text out = {{0}};
    size_t length = 0;
    for (size_t i = 0; plain.text[i]; i++) {
        if (i > 0 && i < digits && (digits - i) % 3 == 0)
            out.text[length++] = ',';
        out.text[length++] = plain.text[i];
    }
    return out;
}

struct number_text address_format(uint64_t address)
{
    struct number_text out;
    snprintf(out.text, sizeof(out.text), "0x%" PRIx64, address);
    return out;
}

struct number_text count_format(uint64_t count)
{
    return amount_format(amount_of(count));
}

char *real_write(char *at, double number, int decimals)
{
    uint32_t step = BILLION;
    while (decimals-- > 0)
        step /= 10;

    number = number > 0 ? MIN(number, 1e18) : 0;
    struct amount amount = amount_of((uint64_t)number);
    uint32_t steps = (uint32_t)((number - (double)amount.whole) * 2 * BILLION / step + 1) / 2;
    amount_add(&amount, (struct amount){.billionths = steps * step});
    return write_amount(at, amount);
}

struct number_text real_format(double number, int decimals)
{
    struct number_text out;
    *real_write(out.text, number, decimals) = '\0';
    return out;
}

struct number_text percent_format(double share, int decimals)
{
    /* Not "%f", whose decimal point follows the locale of a program that links the library. */
    unsigned long long unit = decimals == 1 ? 10 : 100;
    unsigned long long count = (unsigned long long)(MIN(share, 1e9) * 200 * (double)unit + 1) / 2;

    struct number_text out;
    snprintf(out.text, sizeof(out.text), "%llu.%0*llu%%", count / unit, decimals == 1 ? 1 : 2,
             count % unit);
    return out;
}

bool duration_parse(const char *text, double *ret)
{
    static const struct {
        const char *name;
        double seconds;
    } UNITS[] = {{"", 1},   {"s", 1},    {"ms", 1e-3}, {"us", 1e-6},
                 {"m", 60}, {"min", 60}, {"h", 3600}};

    size_t length = strspn(text, "0123456789.");
    struct amount amount;
    if (!amount_parse((struct slice){text, length}, &amount))
        return false;

    for (size_t i = 0; i < COUNT_OF(UNITS); i++) {
        if (strcmp(text + length + strspn(text + length, " "), UNITS[i].name) == 0) {
            *ret = amount_to_double(amount) * UNITS[i].seconds;
            return true;
        }
    }
    return false;
}

struct number_text duration_format(double seconds)
{
    static const struct {
        const char *name;
        double seconds, below;
    } UNITS[] = {{"us", 1e-6, 999.5e-6},
                 {"ms", 1e-3, 0.9995},
                 {"s", 1, 600},
                 {"min", 60, 36000},
                 {"h", 3600, 0}};

    size_t unit = seconds > 0 ? 0 : 2;
    while (unit + 1 < COUNT_OF(UNITS) && seconds >= UNITS[unit].below)
        unit++;

    double value = seconds / UNITS[unit].seconds;
    struct number_text out;
    snprintf(out.text, sizeof(out.text), "%.30s %s",
             real_format(value, value < 10    ? 2
                                : value < 100 ? 1
                                              : 0)
                 .text,
             UNITS[unit].name);
    return out;
}

/** "kB" is 1000 and "KiB" is 1024. So is a bare "K", as in most Unix tools. 0 if unknown. */
static uint64_t bytes_per_unit(const char *unit)
{
    static const char PREFIXES[] = "kmgtp";
    if (!unit[0] || strcasecmp(unit, "b") == 0)
        return 1;

    const char *prefix = strchr(PREFIXES, unit[0] | 0x20);
    bool is_binary = !unit[1] || strcasecmp(unit + 1, "ib") == 0;
    if (!prefix || (!is_binary && strcasecmp(unit + 1, "b") != 0))
        return 0;

    uint64_t bytes = 1;
    for (const char *step = PREFIXES; step <= prefix; step++)
        bytes *= is_binary ? 1024 : 1000;
    return bytes;
}

bool size_parse(const char *text, uint64_t *ret)
{
    size_t length = strspn(text, "0123456789.");
    uint64_t unit = bytes_per_unit(text + length + strspn(text + length, " "));
    struct amount amount;
    return unit && amount_parse((struct slice){text, length}, &amount) &&
           amount_scale(amount, unit, ret);
}

const struct scale BYTE_SCALE = {1024, {"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"}};

struct number_text scaled_format(uint64_t number, const struct scale *scale)
{
    struct number_text out;
    if (number < scale->step) {
        snprintf(out.text, sizeof(out.text), "%" PRIu64 " %s", number, scale->units[0]);
        return out;
    }

    /* Anything that would round to 1024.0 belongs to the next unit. */
    double value = (double)number / scale->step;
    size_t unit = 1;
    for (; value >= scale->step - 0.05 && scale->units[unit + 1]; unit++)
        value /= scale->step;

    uint64_t tenths = (uint64_t)(value * 20 + 1) / 2;
    snprintf(out.text, sizeof(out.text), "%" PRIu64 ".%" PRIu64 " %s", tenths / 10, tenths % 10,
             scale->units[unit]);
    return out;
}

struct number_text size_format(uint64_t bytes)
{
    return scaled_format(bytes, &BYTE_SCALE);
}

struct number_text change_format(int64_t bytes)
{
    struct number_text out;
    snprintf(out.text, sizeof(out.text), "%s%.40s",
             bytes < 0   ? "-"
             : bytes > 0 ? "+"
                         : "",
             size_format(magnitude_of(bytes)).text);
    return out;
}
