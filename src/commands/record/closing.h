/* What `record` prints on standard error when the job is over. */
#pragma once

#include "commands/record/marks.h"
#include "commands/record/snapshot_folder.h"

/** The findings of this run's snapshots, or why there are none. It reports its own errors. */
void print_closing(const struct options *options, const struct snapshot_folder *folder,
                   const struct marks *marks);
