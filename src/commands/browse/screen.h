/* The terminal: its set-up, its keys, and text in styles. Only screen.c knows ncurses. */
#pragma once

#include "base/error.h"
#include "base/slice.h"

/** A key is one of these, or else a byte that was typed. */
enum key {
    PRESS_TAB = '\t',
    PRESS_ENTER = '\n',
    PRESS_ESCAPE = 27,
    PRESS_BACKSPACE = 127,

    PRESS_NOTHING = 256, /* But the screen must be drawn again: its size may have changed. */
    PRESS_STOP,          /* A signal came, or the terminal is gone. */
    PRESS_UP,
    PRESS_DOWN,
    PRESS_LEFT,
    PRESS_RIGHT,
    PRESS_PAGE_UP,
    PRESS_PAGE_DOWN,
    PRESS_HOME,
    PRESS_END,
    PRESS_BACK_TAB,
};

enum style {
    STYLE_PLAIN,
    STYLE_STRONG,
    STYLE_MUTED,
    STYLE_SELECTED,
    STYLE_MATCH,
    STYLE_ALERT,
    STYLE_CHART,
    STYLE_CURSOR,

    /* Frames. Code has a lighter shade for every other row. */
    STYLE_USER,
    STYLE_USER_LIGHT,
    STYLE_LIBRARY,
    STYLE_LIBRARY_LIGHT,
    STYLE_NATIVE,
    STYLE_NATIVE_LIGHT,
    STYLE_OTHER,
    STYLE_GROUP,
    STYLE_COUNT,
};

/** Fails unless there is a terminal to draw on and to read from. Call it before the slow work. */
MUST_CHECK struct error *screen_check(void);
/** screen_close() must follow, even if it fails. */
MUST_CHECK struct error *screen_open(void);
/** Restores the terminal. If a signal stopped the reading of keys, it then ends the program. */
void screen_close(void);
/** Signals wait between these two, for work that sets handlers which would not restore it. */
void screen_hold_signals(void);
void screen_release_signals(void);

/** Waits for a key. */
int screen_read_key(void);
/** Whether that would not have to wait. */
bool screen_has_key(void);

int screen_rows(void);
int screen_columns(void);
bool screen_has_color(void);

void screen_erase(void);
void screen_show(void);

/** Writes along a row, and puts an ellipsis for what would pass `end`. */
struct pen {
    int row, column, end;
};

static inline struct pen pen_for_row(int row)
{
    return (struct pen){row, 0, screen_columns()};
}

static inline size_t pen_room(const struct pen *pen)
{
    return (size_t)MAX(pen->end - pen->column, 0);
}

/** Any bytes will do: what a terminal would obey, or could not measure, is replaced. */
void pen_add(struct pen *pen, enum style style, struct slice text);
void pen_text(struct pen *pen, enum style style, const char *text);
PRINTF_LIKE(3) void pen_format(struct pen *pen, enum style style, const char *format, ...);
/** Writes spaces up to `column`. */
void pen_fill(struct pen *pen, enum style style, int column);
