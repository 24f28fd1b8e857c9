#include "cli/terminal.h"

#include "base/clock.h"
#include "base/common.h"
#include "base/number.h"

#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

#define FIRST_PROGRESS_SECONDS 0.3
#define PROGRESS_SECONDS 0.1

enum {
    FEWEST_COLUMNS = 30,
    MOST_COLUMNS = 10000
};

size_t terminal_columns(FILE *file, size_t usual)
{
    struct winsize size;
    const char *variable = getenv("COLUMNS");
    long columns = variable ? strtol(variable, NULL, 10) : 0;
    if (columns <= 0 && ioctl(fileno(file), TIOCGWINSZ, &size) == 0 && size.ws_col)
        columns = size.ws_col;
    return columns > 0 ? (size_t)MIN(MAX(columns, FEWEST_COLUMNS), MOST_COLUMNS) : usual;
}

bool terminal_takes_color(FILE *file)
{
    const char *no_color = getenv("NO_COLOR");
    const char *terminal = getenv("TERM");
    return isatty(fileno(file)) && !(no_color && no_color[0]) &&
           !(terminal && strcmp(terminal, "dumb") == 0);
}

static double next_progress; /* 0 before the read begins. */
static int progress_length;

static bool is_progress_due(void)
{
    double time = monotonic_seconds();
    if (next_progress == 0)
        next_progress = time + FIRST_PROGRESS_SECONDS;
    if (time < next_progress)
        return false;
    next_progress = time + PROGRESS_SECONDS;
    return true;
}

static void show(const char *done, const char *total, const char *unit)
{
    char line[160];
    int length = snprintf(line, sizeof(line), "memviz: reading, %s%s%s%s", done,
                          total[0] ? " of " : "", total, unit);
    progress_length = MAX(progress_length, length);
    fprintf(stderr, "\r%-*s", progress_length, line);
}

void progress_show(uint64_t done, uint64_t size)
{
    if (is_progress_due())
        show(size_format(done).text, size ? size_format(size).text : "", "");
}

void progress_show_files(size_t done, size_t count)
{
    if (is_progress_due())
        show(count_format(done).text, count_format(count).text, " files");
}

void progress_end(void)
{
    if (progress_length)
        fprintf(stderr, "\r%*s\r", progress_length, "");
    progress_length = 0;
    next_progress = 0;
}
