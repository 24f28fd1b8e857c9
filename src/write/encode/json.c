/* JSON as Python reads it. cJSON's printer would round large integers and end text at a NUL. */
#include "write/json.h"
#include "base/number.h"
#include "write/encode/encode.h"

#include <float.h>
#include <math.h>

static struct error *refuse(struct datum datum, bool is_key)
{
    if (!is_key || !datum_is_container(datum))
        return NULL;
    return error_advise(error_create(ERROR_INVALID, "JSON cannot hold a key that is a tuple"),
                        "convert to MessagePack instead");
}

/** With the fewest digits that read back as the same number. */
static void add_real(struct buffer *out, double number)
{
    if (!isfinite(number)) {
        buffer_add_text(out, isnan(number) ? "NaN" : number < 0 ? "-Infinity" : "Infinity");
        return;
    }

    char text[32];
    int digits = DBL_DIG;
    do
        snprintf(text, sizeof(text), "%.*g", digits, number);
    while (digits++ < DBL_DECIMAL_DIG && strtod(text, NULL) != number);
    buffer_format(out, "%s%s", text, strpbrk(text, ".e") ? "" : ".0");
}

static void add_scalar(struct buffer *out, const struct plain_data *data, struct datum datum)
{
    struct integer number = {datum.bits, datum.kind == DATUM_NEGATIVE};
    if (datum.kind == DATUM_TEXT)
        json_add_exact_string(out, plain_data_text(data, datum));
    else if (datum.kind == DATUM_NATURAL || datum.kind == DATUM_NEGATIVE)
        buffer_add_text(out, integer_format(number).text);
    else if (datum.kind == DATUM_DIGITS)
        buffer_add(out, plain_data_text(data, datum));
    else if (datum.kind == DATUM_REAL)
        add_real(out, datum_real(datum));
    else
        buffer_add_text(out, datum.kind == DATUM_NULL ? "null" : datum.bits ? "true" : "false");
}

static void begin(struct buffer *out, enum datum_kind kind, size_t item_count)
{
    (void)item_count;
    buffer_add_byte(out, kind == DATUM_MAP ? '{' : '[');
}

const struct encoding JSON_ENCODING = {refuse, true, add_scalar, begin, true};
