/* The sentences about an out-of-memory message. Each piece of advice rests on a figure of it. */
#pragma once

#include "analysis/message_verdict.h"
#include "write/table/report.h"

enum {
    MOST_MESSAGE_ADVICE = 6
};

struct message_words {
    const char *verdict; /* A clause, such as "memory was truly full". */
    struct sentence reason;
    char advice[MOST_MESSAGE_ADVICE][400]; /* The most promising first. */
    size_t advice_count;
};

void describe_message(const struct oom_message *message, const struct message_verdict *verdict,
                      struct message_words *ret);

/** What text cannot tell, and how to get a snapshot on the message's platform. */
void say_limits_of_text(struct report *report, const struct oom_message *message);
