/* Each runs a command, and reports its own errors. */
#pragma once

#include "cli/messages.h"

enum status run_memory(struct request *request);
enum status run_segments(struct request *request);
enum status run_view(struct request *request);
enum status run_render(struct request *request);
enum status run_trace(struct request *request);
enum status run_oom(struct request *request);
enum status run_top(struct request *request);
enum status run_timeline(struct request *request);
enum status run_diff(struct request *request);
enum status run_compare(struct request *request);
enum status run_stats(struct request *request);
enum status run_leaks(struct request *request);
enum status run_overview(struct request *request);
enum status run_check(struct request *request);
enum status run_profile(struct request *request);
enum status run_convert(struct request *request);
enum status run_watch(struct request *request);
