/* Results for CI systems: JUnit XML, and GitHub's workflow commands. */
#pragma once

#include "base/output.h"
#include "base/warnings.h"

enum test_result {
    TEST_PASSED,
    TEST_FAILED,
    TEST_ERROR,   /* It could not be decided. */
    TEST_SKIPPED, /* Its input is missing, which is no failure. */
};

/** The texts are borrowed, and may hold any bytes. */
struct test_case {
    enum test_result result;
    const char *kind;    /* "max-peak" */
    const char *name;    /* Need not be unique. */
    const char *message; /* One line. */
    const char *details; /* Lines, or empty. */
    const char *path;    /* The source file that is to blame, or empty. */
    uint64_t line;
    bool has_caveat; /* It passed, but its message has a doubt that must be seen. */
    double severity; /* Of a failure: the higher, the worse. */
};

struct test_cases {
    VEC(struct test_case) list;
};

/** A name that is already taken gets a number. `notes` become the suite's standard error. */
MUST_CHECK struct error *write_junit(struct output *out, const struct test_cases *cases,
                                     const struct warnings *notes);
/**
 * Errors for the cases that failed or are undecided, warnings for those that are skipped or have a
 * caveat, and a notice with `summary`: ten at most, the worst first. The notice counts the rest.
 */
MUST_CHECK struct error *write_github(struct output *out, const struct test_cases *cases,
                                      const char *summary);
