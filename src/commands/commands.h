/* Each runs a command, and reports its own errors. */
#pragma once

#include "cli/messages.h"

enum status run_memory(struct options *request);
enum status run_segments(struct options *request);
enum status run_view(struct options *request);
enum status run_render(struct options *request);
enum status run_trace(struct options *request);
enum status run_oom(struct options *request);
enum status run_top(struct options *request);
enum status run_timeline(struct options *request);
enum status run_diff(struct options *request);
enum status run_compare(struct options *request);
enum status run_stats(struct options *request);
enum status run_leaks(struct options *request);
enum status run_overview(struct options *request);
enum status run_check(struct options *request);
enum status run_profile(struct options *request);
enum status run_convert(struct options *request);
enum status run_watch(struct options *request);
