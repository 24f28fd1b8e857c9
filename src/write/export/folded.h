/* Folded text, as flamegraph.pl reads it. */
#pragma once

#include "base/output.h"
#include "model/profile.h"

/** One line for each sample, in order, with two counts if it is differential. None are merged. */
void write_folded(struct output *out, const struct profile *profile);
