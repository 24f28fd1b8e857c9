#include "commands/browse/screen.h"

#include "base/utf8.h"
#include "cli/terminal.h"

#define NCURSES_WIDECHAR 1
#include <curses.h>
#include <errno.h>
#include <langinfo.h>
#include <locale.h>
#include <signal.h>
#include <stdarg.h>
#include <sys/select.h>
#include <term.h>
#include <termios.h>
#include <unistd.h>
#include <wchar.h>

#define WITHOUT_TERMINAL "to print the stacks, run memviz memory FILE --format tree"

enum {
    ESCAPE_MILLISECONDS = 50, /* How long the rest of a key's bytes may take. */
    MOST_CODE_POINTS = 1024,  /* In one call of ncurses. */
    NO_COLOR = -1,
};

static const int STOP_SIGNALS[] = {SIGHUP,  SIGINT,  SIGQUIT, SIGPIPE, SIGTERM,
                                   SIGALRM, SIGUSR1, SIGUSR2, SIGXCPU};

/* Static, as is the state of ncurses. */
static SCREEN *screen;
static FILE *keyboard;
static bool has_color;
static attr_t attributes[STYLE_COUNT];
static sigset_t usual_mask;
static volatile sig_atomic_t stop_signal;

static struct error *open_keyboard(FILE **ret)
{
    *ret = isatty(STDIN_FILENO) ? stdin : fopen("/dev/tty", "r");
    if (*ret)
        return NULL;
    return error_advise(error_from_errno("read keys from the terminal", errno), WITHOUT_TERMINAL);
}

static void close_keyboard(FILE **file)
{
    if (*file && *file != stdin)
        fclose(*file);
    *file = NULL;
}

struct error *screen_check(void)
{
    const char *name = getenv("TERM");
    if (!isatty(STDOUT_FILENO))
        return error_advise(
            error_create(ERROR_USAGE, "browse needs a terminal, and standard output is not one"),
            WITHOUT_TERMINAL);
    if (name && strcmp(name, "dumb") == 0)
        return error_advise(error_create(ERROR_USAGE,
                                         "browse needs a terminal that can move its cursor, and "
                                         "TERM is dumb"),
                            WITHOUT_TERMINAL);

    CLEANUP(close_keyboard) FILE *file = NULL;
    return open_keyboard(&file);
}

/** All of memviz writes UTF-8, and a container often has no LANG to say so. */
static struct error *choose_locale(void)
{
    static const char *const NAMES[] = {"", "C.UTF-8", "en_US.UTF-8"};
    for (size_t i = 0; i < COUNT_OF(NAMES); i++) {
        if (setlocale(LC_CTYPE, NAMES[i]) && strcmp(nl_langinfo(CODESET), "UTF-8") == 0)
            return NULL;
    }
    return error_advise(error_create(ERROR_SYSTEM, "browse needs a UTF-8 locale, and found none"),
                        "set LC_ALL to one that locale -a lists");
}

/** newterm() would tell as well, but it leaks memory when it fails. */
static bool is_known_terminal(const char *name)
{
    int status;
    if (!name || !name[0] || setupterm(name, STDOUT_FILENO, &status) != OK)
        return false;
    del_curterm(cur_term);
    return true;
}

/** A remote machine often lacks the entry of a newer terminal, which can do all that these can. */
static struct error *start_ncurses(void)
{
    const char *const names[] = {getenv("TERM"), "screen-256color", "xterm-256color", "vt100"};

    /* These would fix the size for good. */
    unsetenv("LINES");
    unsetenv("COLUMNS");
    for (size_t i = 0; i < COUNT_OF(names) && !screen; i++)
        screen = is_known_terminal(names[i]) ? newterm(names[i], stdout, keyboard) : NULL;
    if (screen)
        return NULL;
    return error_advise(
        error_create(ERROR_SYSTEM, "this machine has no description of the terminal"),
        "install terminfo (ncurses-base on Debian), or set TERMINFO to its directory");
}

/** The colours can be read on a light background and on a dark one. */
static void define_styles(void)
{
    static const struct {
        attr_t without_color, with_color;
        short of_256[2], of_8[2]; /* The text's colour, and the background's. */
    } STYLES[STYLE_COUNT] = {
        [STYLE_PLAIN] = {A_NORMAL, A_NORMAL, {NO_COLOR, NO_COLOR}, {NO_COLOR, NO_COLOR}},
        [STYLE_STRONG] = {A_BOLD, A_BOLD, {NO_COLOR, NO_COLOR}, {NO_COLOR, NO_COLOR}},
        [STYLE_MUTED] = {A_NORMAL, A_NORMAL, {244, NO_COLOR}, {NO_COLOR, NO_COLOR}},
        [STYLE_SELECTED] = {A_REVERSE, A_REVERSE, {NO_COLOR, NO_COLOR}, {NO_COLOR, NO_COLOR}},
        [STYLE_MATCH] = {A_BOLD | A_UNDERLINE, A_BOLD, {231, 127}, {COLOR_WHITE, COLOR_MAGENTA}},
        [STYLE_ALERT] = {A_BOLD, A_BOLD, {196, NO_COLOR}, {COLOR_RED, NO_COLOR}},
        [STYLE_CHART] = {A_NORMAL, A_NORMAL, {32, NO_COLOR}, {COLOR_CYAN, NO_COLOR}},
        [STYLE_CURSOR] = {A_BOLD, A_BOLD, {166, NO_COLOR}, {COLOR_MAGENTA, NO_COLOR}},
        [STYLE_USER] = {A_BOLD, A_NORMAL, {16, 215}, {COLOR_BLACK, COLOR_YELLOW}},
        [STYLE_USER_LIGHT] = {A_BOLD, A_NORMAL, {16, 222}, {COLOR_BLACK, COLOR_YELLOW}},
        [STYLE_LIBRARY] = {A_NORMAL, A_NORMAL, {16, 111}, {COLOR_BLACK, COLOR_CYAN}},
        [STYLE_LIBRARY_LIGHT] = {A_NORMAL, A_NORMAL, {16, 153}, {COLOR_BLACK, COLOR_CYAN}},
        [STYLE_NATIVE] = {A_NORMAL, A_NORMAL, {16, 183}, {COLOR_BLACK, COLOR_GREEN}},
        [STYLE_NATIVE_LIGHT] = {A_NORMAL, A_NORMAL, {16, 189}, {COLOR_BLACK, COLOR_GREEN}},
        [STYLE_OTHER] = {A_NORMAL, A_NORMAL, {16, 247}, {COLOR_WHITE, COLOR_BLUE}},
        [STYLE_GROUP] = {A_NORMAL, A_NORMAL, {231, 60}, {COLOR_WHITE, COLOR_BLUE}},
    };

    has_color = terminal_takes_color(stdout) && has_colors() && start_color() == OK &&
                use_default_colors() == OK;
    for (int style = 0; style < STYLE_COUNT; style++) {
        const short *colors = COLORS >= 256 ? STYLES[style].of_256 : STYLES[style].of_8;
        short pair = (short)(style + 1);
        attributes[style] = has_color && init_pair(pair, colors[0], colors[1]) == OK
                                ? STYLES[style].with_color | (attr_t)COLOR_PAIR(pair)
                                : STYLES[style].without_color;
    }
}

static void use_style(enum style style)
{
    attr_set(attributes[style] & ~A_COLOR, (short)PAIR_NUMBER(attributes[style]), NULL);
}

/** What terminals send, whatever the entry that is in use says. */
static void define_usual_keys(void)
{
    static const struct {
        const char *bytes;
        int key;
    } KEYS[] = {{"\033[A", KEY_UP},   {"\033[B", KEY_DOWN},   {"\033[C", KEY_RIGHT},
                {"\033[D", KEY_LEFT}, {"\033[H", KEY_HOME},   {"\033[F", KEY_END},
                {"\033OH", KEY_HOME}, {"\033OF", KEY_END},    {"\033[1~", KEY_HOME},
                {"\033[4~", KEY_END}, {"\033[5~", KEY_PPAGE}, {"\033[6~", KEY_NPAGE},
                {"\033[Z", KEY_BTAB}};
    for (size_t i = 0; i < COUNT_OF(KEYS); i++)
        define_key(KEYS[i].bytes, KEYS[i].key);
}

static void note_signal(int number)
{
    stop_signal = number;
}

/** A signal that is ignored stays so. */
static void handle_stop_signals(void (*handler)(int))
{
    for (size_t i = 0; i < COUNT_OF(STOP_SIGNALS); i++) {
        struct sigaction old, action = {.sa_handler = handler};
        if (sigaction(STOP_SIGNALS[i], NULL, &old) == 0 && old.sa_handler != SIG_IGN)
            sigaction(STOP_SIGNALS[i], &action, NULL);
    }
}

void screen_hold_signals(void)
{
    sigset_t held;
    sigemptyset(&held);
    sigaddset(&held, SIGWINCH);
    for (size_t i = 0; i < COUNT_OF(STOP_SIGNALS); i++)
        sigaddset(&held, STOP_SIGNALS[i]);
    sigprocmask(SIG_BLOCK, &held, &usual_mask);
}

void screen_release_signals(void)
{
    handle_stop_signals(note_signal);
    sigprocmask(SIG_SETMASK, &usual_mask, NULL);
}

struct error *screen_open(void)
{
    TRY(choose_locale());
    TRY(open_keyboard(&keyboard));

    /* ncurses then handles only the signals for a resize and a suspension. */
    handle_stop_signals(note_signal);
    TRY(start_ncurses());

    cbreak();
    noecho();
    curs_set(0);
    typeahead(-1);
    keypad(stdscr, TRUE);
    nodelay(stdscr, TRUE);
    set_escdelay(ESCAPE_MILLISECONDS);
    define_usual_keys();
    define_styles();
    return NULL;
}

void screen_close(void)
{
    if (screen) {
        /* On a terminal without a second screen, the shell goes on in the last row. */
        use_style(STYLE_PLAIN);
        move(LINES - 1, 0);
        clrtoeol();
        refresh();
        endwin();
        delscreen(screen);
    }
    screen = NULL;
    close_keyboard(&keyboard);

    handle_stop_signals(SIG_DFL);
    if (stop_signal)
        raise(stop_signal);
}

/** The bytes of a key that is not known must not be taken for several keys. */
static int read_after_escape(void)
{
    int byte = getch();
    if (byte != '[' && byte != 'O') {
        if (byte != ERR)
            ungetch(byte);
        return PRESS_ESCAPE;
    }

    do
        byte = getch();
    while (byte != ERR && byte < '@');
    return PRESS_NOTHING;
}

static int translate_key(int code)
{
    static const int KEYS[][2] = {
        {KEY_UP, PRESS_UP},       {KEY_DOWN, PRESS_DOWN},     {KEY_LEFT, PRESS_LEFT},
        {KEY_RIGHT, PRESS_RIGHT}, {KEY_PPAGE, PRESS_PAGE_UP}, {KEY_NPAGE, PRESS_PAGE_DOWN},
        {KEY_HOME, PRESS_HOME},   {KEY_END, PRESS_END},       {KEY_BTAB, PRESS_BACK_TAB},
        {KEY_ENTER, PRESS_ENTER}, {'\r', PRESS_ENTER},        {KEY_BACKSPACE, PRESS_BACKSPACE},
        {'\b', PRESS_BACKSPACE},
    };
    for (size_t i = 0; i < COUNT_OF(KEYS); i++) {
        if (KEYS[i][0] == code)
            return KEYS[i][1];
    }

    /* Ctrl-L, as in other programs, mends a screen that something else wrote on. */
    if (code == '\f')
        clearok(curscr, TRUE);
    if (code == PRESS_ESCAPE)
        return read_after_escape();
    return code < PRESS_NOTHING && code != '\f' ? code : PRESS_NOTHING;
}

/** Signals get through only while it sleeps, so none is missed between a test and the sleep. */
static int wait_for_key(void)
{
    int fd = fileno(keyboard);
    while (!stop_signal) {
        int code = getch();
        if (code != ERR)
            return translate_key(code);

        struct termios settings;
        fd_set readable;
        FD_ZERO(&readable);
        FD_SET(fd, &readable);
        if (tcgetattr(fd, &settings) != 0 ||
            (pselect(fd + 1, &readable, NULL, NULL, NULL, &usual_mask) < 0 && errno != EINTR))
            break;
    }
    return PRESS_STOP;
}

int screen_read_key(void)
{
    screen_hold_signals();
    int key = wait_for_key();
    screen_release_signals();
    return key;
}

bool screen_has_key(void)
{
    int code = getch();
    return code != ERR && ungetch(code) == OK;
}

int screen_rows(void)
{
    return LINES;
}

int screen_columns(void)
{
    return COLS;
}

bool screen_has_color(void)
{
    return has_color;
}

void screen_erase(void)
{
    erase();
}

void screen_show(void)
{
    refresh();
}

/** Such a mark could reorder the rest of the row. */
static bool changes_direction(uint32_t code_point)
{
    return code_point == 0x061C || code_point == 0x200E || code_point == 0x200F ||
           (code_point >= 0x202A && code_point <= 0x202E) ||
           (code_point >= 0x2066 && code_point <= 0x2069);
}

/** Takes a character from `text`, and adds one or two that fill the cells that were measured. */
static size_t take_character(struct slice *text, wchar_t *ret)
{
    uint32_t code_point;
    size_t length = utf8_decode(*text, &code_point);
    size_t cells = utf8_width(slice_until(*text, length));
    *text = slice_from(*text, length);

    bool is_control = utf8_is_control(code_point);
    if (!is_control && !changes_direction(code_point) &&
        wcwidth((wchar_t)code_point) == (int)cells) {
        ret[0] = (wchar_t)code_point;
        return 1;
    }
    ret[0] = ret[1] = is_control ? L' ' : (wchar_t)REPLACEMENT_CHARACTER;
    return MIN(cells, (size_t)2);
}

static void add_whole(struct pen *pen, enum style style, struct slice text)
{
    bool is_on_screen = move(pen->row, pen->column) == OK;
    pen->column += (int)utf8_width(text);

    use_style(style);
    while (text.length && is_on_screen) {
        wchar_t characters[MOST_CODE_POINTS];
        size_t count = 0;
        while (text.length && count + 2 <= MOST_CODE_POINTS)
            count += take_character(&text, characters + count);
        if (count)
            addnwstr(characters, (int)count);
    }
}

void pen_add(struct pen *pen, enum style style, struct slice text)
{
    size_t room = pen_room(pen);
    struct slice fitting = utf8_fit(text, room);
    if (!room)
        return;
    if (!slice_trim(slice_from(text, fitting.length)).length) {
        add_whole(pen, style, fitting);
        return;
    }

    /* Without a mark, the start of a number would pass for the number. */
    add_whole(pen, style, utf8_fit(text, room - 1));
    add_whole(pen, style, slice_of("…"));
    pen_fill(pen, style, pen->end);
}

void pen_text(struct pen *pen, enum style style, const char *text)
{
    pen_add(pen, style, slice_of(text));
}

void pen_format(struct pen *pen, enum style style, const char *format, ...)
{
    char text[ERROR_MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof(text), format, arguments);
    va_end(arguments);
    pen_text(pen, style, text);
}

void pen_fill(struct pen *pen, enum style style, int column)
{
    int count = MIN(column, pen->end) - pen->column;
    if (count <= 0)
        return;
    use_style(style);
    mvhline(pen->row, pen->column, ' ', count);
    pen->column += count;
}
