/* The messages of text logs, each with its verdict and its site, and in groups. */
#pragma once

#include "analysis/message_verdict.h"
#include "analysis/owners.h"

struct explained_message {
    const struct oom_message *message;
    struct message_verdict verdict;
    struct slice site, via; /* Empty if there is none. */
};

/** The messages with the same file, rank, device, kind, verdict and site. */
struct message_group {
    size_t count;
    size_t last; /* An index in `list`. */
    uint64_t first_line;
};

/** It points into itself, so it must not be moved. Zeroed, it is empty. */
struct explained_messages {
    VEC(struct explained_message) list;
    VEC(struct message_group) groups; /* In the order of their first messages. */
    size_t failed_file_count;

    struct intern_table short_paths, group_keys;
    struct owner_names names;
};

/** Borrows `log` and `query`. Selecting a device keeps the messages that name none. */
MUST_CHECK struct error *explain_messages(const struct oom_log *log, const struct query *query,
                                          struct explained_messages *ret);
void explained_messages_deinit(struct explained_messages *explained);

/** Fills `ret` with the index of the last message of each of the latest causes, in order. */
size_t choose_examples(const struct explained_messages *explained, size_t most, size_t *ret);
