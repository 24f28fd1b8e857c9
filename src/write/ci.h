/* Results for CI systems: JUnit XML, and GitHub's workflow commands. */
#pragma once

#include "base/output.h"
#include "base/vec.h"

enum test_result {
    TEST_PASSED,
    TEST_FAILED,
    TEST_ERROR, /* It could not be decided. */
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
};

struct test_cases {
    VEC(struct test_case) list;
};

/** A name that is already taken gets a number. */
MUST_CHECK struct error *write_junit(struct output *out, const struct test_cases *cases);
/** An error for each case that did not pass, and a notice with `summary`. */
MUST_CHECK struct error *write_github(struct output *out, const struct test_cases *cases,
                                      const char *summary);
