#include "base/warnings.h"

struct error *warnings_add(struct warnings *warnings, struct error *warning)
{
    if (warning->kind == ERROR_NO_MEMORY)
        return warning;

    struct error *err = VEC_PUSH(&warnings->list, warning);
    if (err)
        error_destroy(warning);
    return err;
}

void warnings_deinit(struct warnings *warnings)
{
    for (size_t i = 0; i < warnings->list.count; i++)
        error_destroy(warnings->list.items[i]);
    VEC_DEINIT(&warnings->list);
}
