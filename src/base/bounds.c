#include "base/bounds.h"

#define ADVICE "real recordings stay far below this, so check where the file came from"

static struct error *past_limit(const char *cause)
{
    return error_advise(error_create(ERROR_LIMIT, "%s", cause), ADVICE);
}

struct error *error_too_deep(void)
{
    return past_limit("nesting is deeper than the limit of 200 levels");
}

struct error *error_name_too_long(void)
{
    return past_limit("a name is longer than the limit of 1 MiB");
}

struct error *error_too_many_records(void)
{
    return past_limit("shared objects expand past the limit of one record for each byte of input");
}

struct error *error_too_many_frames(void)
{
    return past_limit("a stack has more than the limit of 100,000 frames");
}

struct error *error_value_too_large(void)
{
    return past_limit("one line or value is larger than the limit of 64 MiB or 1,000,000 parts");
}

struct error *error_too_many_long_names(void)
{
    return past_limit("names of over 1 KiB are repeated past the limit of 64 MiB");
}

struct error *error_sum_too_large(const char *what, int power)
{
    return error_advise(error_create(ERROR_INVALID, "%s add up to 2^%d or more", what, power),
                        ADVICE);
}
