/* What the labels of folded text stand for. */
#pragma once

#include "model/profile.h"

/**
 * If `profile` was read from the folded text of a snapshot, gives its labels their kinds, as far
 * as the text tells, and returns true. No label may be added afterwards.
 */
bool recognise_snapshot_labels(struct profile *profile);
