/* The part of a job in which memory was allocated. */
#pragma once

#include "base/common.h"

#define PHASES(X)                                                                                  \
    X(PHASE_UNKNOWN, "unknown")                                                                    \
    X(PHASE_SETUP, "setup")                                                                        \
    X(PHASE_DATA, "data")                                                                          \
    X(PHASE_FORWARD, "forward")                                                                    \
    X(PHASE_BACKWARD, "backward")                                                                  \
    X(PHASE_OPTIMIZER, "optimizer")                                                                \
    X(PHASE_OTHER, "other")

enum phase {
    PHASES(AS_ENUMERATOR) PHASE_COUNT,
};

static inline const char *phase_name(enum phase phase)
{
    static const char *const NAMES[] = {PHASES(AS_TEXT)};
    return NAMES[phase];
}
