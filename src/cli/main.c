/*
 * memviz COMMAND [OPTIONS] [FILE]
 *
 *   options/       the table of commands and options, and the parser that follows it
 *   commands/      each runs src/read, then src/analyze or src/report, then src/write
 *   task.c         what all the commands that read a snapshot do before and after
 *   batch.c        reads many files at once; surveying.c boils them down to summaries
 *   destination.c  standard output, or a file that is written all or nothing
 *   messages.c     errors and warnings
 */
#include "cli/messages.h"
#include "cli/options/format.h"
#include "cli/options/help.h"
#include "cli/options/parse.h"
#include "cli/options/suggest.h"

#include <signal.h>
#include <unistd.h>

static struct error *unknown_command(const char *name)
{
    struct suggestion suggestion = {.typed = slice_of(name)};
    for (size_t i = 0; i < COMMAND_COUNT; i++)
        suggestion_consider(&suggestion, COMMANDS[i].name);

    struct error *err = error_create(ERROR_USAGE, "unknown command '%.200s'", name);
    if (suggestion.best)
        return error_advise(err, "did you mean '%s'?", suggestion.best);
    if (access(name, F_OK) == 0)
        return error_advise(err, "to draw that file, run: memviz memory %.200s", name);
    return error_advise(err, name[0] == '-' ? "the command comes first; see memviz --help"
                                            : "memviz --help lists the commands");
}

static enum status run_request(struct options *options)
{
    if (misnames_svg(options))
        print_hint(options, "the picture is SVG whatever its name, so end the name with .svg");
    return options->command->run(options);
}

static enum status run_command(const struct command *command, char *const *arguments,
                               struct output *out)
{
    struct options options;
    enum status status = print_failure(NULL, options_parse(&options, command, arguments));
    if (status == STATUS_DONE && options.wants_help)
        write_command_help(out, command);
    else if (status == STATUS_DONE)
        status = run_request(&options);
    options_deinit(&options);
    return status;
}

static enum status dispatch(char *const *arguments, struct output *out)
{
    static const char *const HELP_WORDS[] = {"help", "--help", "-h", NULL};
    if (!arguments[0]) {
        write_usage(&(struct output){.file = stderr});
        return STATUS_FAILED;
    }

    bool wants_help = slice_any(slice_is, slice_of(arguments[0]), HELP_WORDS);
    const char *name = arguments[wants_help];
    const struct command *command = name ? find_command(name) : NULL;

    if (!name)
        write_usage(out);
    else if (strcmp(name, "--version") == 0)
        output_text(out, "memviz " MEMVIZ_VERSION "\n");
    else if (!command)
        return print_failure(NULL, unknown_command(name));
    else if (wants_help)
        write_command_help(out, command);
    else
        return run_command(command, arguments + 1, out);
    return STATUS_DONE;
}

int main(int argc, char **argv)
{
    /* Passing a file size limit is then a failed write like any other. */
    signal(SIGXFSZ, SIG_IGN);

    struct output out = {.file = stdout};
    enum status status = dispatch(argv + (argc > 0), &out);
    if (status == STATUS_DONE)
        status = print_failure("standard output", output_finish(&out));
    return (int)status;
}
