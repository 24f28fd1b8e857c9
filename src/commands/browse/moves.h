/* The keys whose effect depends on what they are in: the timeline, a pane or a page. */
#pragma once

#include "commands/browse/state.h"

/** `key` is an arrow, Page Up, Page Down, Home, End, Enter or Backspace. Others do nothing. */
MUST_CHECK struct error *press_move_key(struct browser *browser, int key);
