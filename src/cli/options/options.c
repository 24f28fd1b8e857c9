#include "cli/options/options.h"

void options_deinit(struct options *options)
{
    error_destroy(options->refusal);
    VEC_DEINIT(&options->files);
    VEC_DEINIT(&options->rule_files);
    VEC_DEINIT(&options->whatif.settings);
    stack_options_deinit(&options->query.stacks);
}

struct error *error_factor_too_large(void)
{
    return error_advise(error_create(ERROR_USAGE, "--factor takes a count to 2^64 or more"),
                        "use a smaller one");
}
