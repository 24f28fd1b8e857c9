/* Reads the events of a torch.profiler trace, for the walk of its JSON document. */
#pragma once

#include "base/warnings.h"
#include "read/document.h"
#include "read/profiler_trace/records.h"

#define UNESCAPED_QUOTE_ADVICE                                                                     \
    "if nobody edited it, look for a '\"' in a name, which PyTorch did not escape before July "    \
    "2026"

void profiler_trace_deinit(struct profiler_trace *records);

/** `event` is one item of "traceEvents", as raw text. */
MUST_CHECK struct error *profiler_trace_add_event(struct profiler_trace *records,
                                                  struct document *document, struct slice event);

/** Fills the snapshot: its activity if that is wanted, and else its heap and its log. */
MUST_CHECK struct error *profiler_trace_finish(struct profiler_trace *records,
                                               struct warnings *warnings);
