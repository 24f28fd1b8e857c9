#include "model/event_log.h"

void event_log_deinit(struct event_log *log)
{
    VEC_DEINIT(&log->events);
    VEC_DEINIT(&log->devices);
    VEC_DEINIT(&log->annotations);
    intern_deinit(&log->contexts);
}

const char *action_name(enum action action)
{
    static const char *const NAMES[ACTION_COUNT] = {ACTIONS(AS_TEXT)};
    return NAMES[action];
}
