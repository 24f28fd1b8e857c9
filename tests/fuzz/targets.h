/* What the fuzzer runs: the program's own commands, in this process, on one input. */
#pragma once

#include "base/slice.h"

struct target;

/** "pickle", "json", "msgpack", "html", "trace", "folded", "settings" or "options". Else NULL. */
const struct target *find_target(const char *name);

size_t target_command_count(const struct target *target);

/** Runs one of the target's commands. Returns its exit status, or -1 if the input is another's. */
int target_run(const struct target *target, size_t command, struct slice input);
