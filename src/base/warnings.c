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

struct error *warnings_adopt(struct warnings *warnings, const struct warnings *others,
                             const char *file)
{
    for (size_t i = 0; i < others->list.count; i++)
        TRY(warnings_add(warnings, error_copy_with_file(others->list.items[i], file)));
    return NULL;
}

void warnings_deinit(struct warnings *warnings)
{
    for (size_t i = 0; i < warnings->list.count; i++)
        error_destroy(warnings->list.items[i]);
    VEC_DEINIT(&warnings->list);
}
