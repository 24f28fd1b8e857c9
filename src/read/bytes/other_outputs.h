/* Recognises what else people save of PyTorch's memory, from the first bytes of the file. */
#pragma once

#include "base/slice.h"

/** A snapshot as print(), repr() or pprint write it. */
bool is_python_text(struct slice start);
/** The table of memory_summary(), alone or in a log. */
bool is_memory_summary(struct slice start);
/** Any of the three forms of export_memory_timeline(): totals, raw events, or a page. */
bool is_memory_timeline(struct slice start);
