/*
 * Tells whether a signal came to memviz alone, or to its whole process group.
 *
 * A scheduler signals every process. To pass that on would give the job a second signal, which
 * many take as the order to give up their checkpoint. No system call tells the two cases apart, so
 * an idle `cat` runs beside the job, and dies of any signal that the group gets. It is another
 * program so that `pkill memviz` misses it.
 */
#pragma once

#include <stdbool.h>

/** Without one, as when there is no `cat`, every signal counts as sent to memviz alone. */
struct witness {
    bool is_there;
    bool was_found_dead;
    int socket;
};

void witness_init(struct witness *witness);
void witness_deinit(struct witness *witness);

/** Call it for each signal that memviz gets. */
bool witness_got_signal(struct witness *witness);
/** Call it now and then. It replaces a witness that died of a signal which memviz did not get. */
void witness_check(struct witness *witness);
