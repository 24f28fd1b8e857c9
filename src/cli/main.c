/* memviz COMMAND [OPTIONS] [FILE...] */
#include "cli/messages.h"
#include "cli/options/format.h"
#include "cli/options/help.h"
#include "cli/options/parse.h"
#include "cli/options/suggest.h"
#include "commands/commands.h"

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

static enum status parse_and_run(const struct command *command, char *const *arguments,
                                 struct output *out)
{
    CLEANUP(options_deinit) struct options options = {0};
    if (print_failure(NULL, options_parse(&options, command, arguments)))
        return STATUS_FAILED;
    if (options.wants_help) {
        write_command_help(out, command);
        return STATUS_DONE;
    }

    if (misnames_svg(&options))
        print_hint(&options, "the picture is SVG whatever its name, so end the name with .svg");
    return run_command(&options);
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
        return parse_and_run(command, arguments + 1, out);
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
