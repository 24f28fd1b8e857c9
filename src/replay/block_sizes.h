/* The size of a block that nothing measures. Where it is in doubt, the least, with a slack. */
#pragma once

#include "replay/placement.h"

/** Sets the size and the slack as if the file's settings had always held. */
void assume_block_size(const struct sizing *sizing, const struct placement *placement,
                       struct allocation *allocation);

/** Once all blocks are placed: sets the replay's `doubts`, and corrects the assumed sizes. */
MUST_CHECK struct error *settle_block_sizes(struct replay *replay,
                                            const struct placements *placements);
