/* The keys of a snapshot that are known, and how to redact the value of each. */
#pragma once

#include "base/slice.h"

/** A rule applies to all that a list holds. Numbers stay, and unexpected text gets a stand-in. */
enum rule {
    RULE_DROP,
    RULE_PLAIN,
    RULE_OF_PARENT, /* "name" means something else in each record. */
    RULE_FRAME,
    RULE_TRACEBACK,
    RULE_ANNOTATION,
    RULE_LABEL, /* Anything but text becomes empty text. */
    RULE_WORD,
    RULE_SETTINGS,
    RULE_COUNTERS, /* A map of numbers, whose keys PyTorch chooses. */
    RULE_RECORDER, /* What `memviz record` adds, which has keys of its own. */
    RULE_VERSION,
    RULE_DEVICE_NAME,
};

enum rule rule_of_key(struct slice key, bool is_in_recorder);
