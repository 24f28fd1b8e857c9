/*
 * The leaks of a file and all its sites can be long lists, and the files of a job name the same
 * code in them. So each text and stack is kept once for the whole job.
 */
#pragma once

#include "job/file_summary.h"

/**
 * Moves what is worth keeping out of the summary's `unshared` arena, and frees that. The summary
 * then borrows from `shared`. Only if it `may_be_in_series` does it get `checkpoint` lists.
 */
MUST_CHECK struct error *share_sites(struct shared_sites *shared, struct file_summary *summary,
                                     bool may_be_in_series);

/** The arena gets the list. Its sites have no vias. */
MUST_CHECK struct error *checkpoint_sites(const struct checkpoint *checkpoint, struct arena *arena,
                                          struct sites *ret);
