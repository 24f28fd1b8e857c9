#include "support.h"

Test(error, a_path_grows_from_the_inside)
{
    struct error *err = error_in_key(error_create(ERROR_INVALID, "bad"), "size");
    err = error_in_key(error_in_item(err, 0), "blocks");
    err = error_in_key(error_in_item(err, 3), "segments");
    expect_error(error_advise(err, "mend it"), "segments[3].blocks[0].size: bad; mend it");
}

Test(error, the_first_offset_and_advice_stand)
{
    struct error *err = error_advise(error_at(error_create(ERROR_INVALID, "bad"), "byte", 7), "a");
    err = error_advise(error_in_key(error_at(err, "byte", 9), "segments"), "b");
    cr_expect_str_eq(err->place, "byte 7");
    cr_expect_str_eq(err->advice, "a");
    error_destroy(err);
}

Test(error, the_shared_memory_error_never_changes)
{
    struct error *err = error_advise(error_in_key(error_no_memory(), "size"), "advice");
    cr_expect_str_empty(err->place);
    cr_expect_str_empty(err->advice);
    expect_error(err, "out of memory");
}

Test(error, an_impossible_vector_is_an_error)
{
    VEC(uint64_t) numbers = {0};
    expect_error(VEC_RESERVE(&numbers, SIZE_MAX / 4), "out of memory");
    VEC_DEINIT(&numbers);
}
