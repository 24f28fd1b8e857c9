/* The table of single allocations. */
#pragma once

#include "analysis/allocations.h"
#include "analysis/stack_texts.h"
#include "write/table/report.h"

/** The stacks that go with a row. Those that are unknown, or not asked for, are empty. */
struct row_stacks {
    struct stack_text made, freed, segment;
    struct slice segment_site;
};

/** What a list is of. */
enum list_kind {
    LIST_LIVE,
    LIST_LOG,
    LIST_ADDRESS,
    LIST_PINS,
};

struct allocations_result {
    enum list_kind kind;
    bool has_layout;
    struct allocation_list list;
    struct address_place place; /* Only for LIST_ADDRESS. */
    struct row_stacks *stacks;  /* By row, for that and for LIST_PINS. */
    struct arena arena;
};

MUST_CHECK struct error *report_allocations(struct report *report,
                                            const struct allocations_result *result);

/** What is at the address and next to it: sentences and a table for people, fields for JSON. */
void report_address_place(struct report *report, const struct allocations_result *result);
