/* The two ways of merging, for merge_stacks(). */
#pragma once

#include "analysis/flame/merge.h"
#include "analysis/flame/route.h"

/* Each adds all but the root, in drawing order, with their widths. */
MUST_CHECK struct error *merge_by_size(const struct merge_job *job, struct flame_tree *tree);
MUST_CHECK struct error *merge_in_order(const struct merge_job *job, struct flame_tree *tree);
