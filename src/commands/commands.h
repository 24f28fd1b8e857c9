/* The commands. Each is in the file or folder of its name. */
#pragma once

#include "commands/context.h"

/** Runs the command that `options` name, and reports its errors. */
enum status run_command(struct options *options);

/** A command writes nothing before it knows that it will succeed, short of running out of memory.
 */
typedef struct error *command_body(struct command_context *context);

command_body run_memory, run_segments, run_folded, run_render, run_diff, run_compare, run_stats,
    run_top, run_allocations, run_browse, run_timeline, run_trace, run_oom, run_whatif, run_leaks,
    run_report, run_check, run_profile, run_convert;

/** It has no context, as its output is written while it runs. */
enum status run_watch(struct options *options);
/** Nor has this. It ends as its command did, so it does not return if a signal ended that. */
enum status run_record(const struct options *options);
