/* The entry point for libFuzzer. FUZZ_TARGET names the target. scripts/fuzz runs it. */
#include "targets.h"

#include <stdint.h>
#include <stdlib.h>

/* NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* The length picks the command, so that an input is a plain file, which memviz itself can read. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const struct target *target = find_target(getenv("FUZZ_TARGET"));
    if (!target)
        abort();
    target_run(target, size % target_command_count(target),
               (struct slice){(const char *)data, size});
    return 0;
}
