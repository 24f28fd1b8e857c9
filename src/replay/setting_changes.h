/* A file has only its last settings. Blocks that break their rules show that there were others. */
#pragma once

#include "replay/pool_splitting.h"

/** It leaves `has_unclear_pool` false. */
struct size_doubts find_setting_changes(const struct pool_splitting *pools);
