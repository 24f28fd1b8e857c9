/* Moves the timeline's cursor to a named moment. Where there is none, the message says why. */
#pragma once

#include "commands/browse/state.h"

/* All need a timeline. A `direction` is 1 or -1. */

void jump_to_peak(struct browser *browser);
/** After the last comes the first. */
void jump_to_oom(struct browser *browser, int direction);
/** To the highest event of the next step, as --at step:N does. */
void jump_to_step(struct browser *browser, int direction);
/** To where the open or selected allocation was freed, or with -1 to where it was made. */
void jump_to_end_of_life(struct browser *browser, int direction);
/** `text` is what --at takes, or only an event's number. */
MUST_CHECK struct error *jump_to_typed_moment(struct browser *browser, const char *text);
