/* memviz COMMAND [OPTIONS] [FILE...], or memviz FILE... [OPTIONS] */
#include "cli/messages.h"
#include "cli/options/format.h"
#include "cli/options/help.h"
#include "cli/options/parse.h"
#include "cli/options/suggest.h"
#include "commands/commands.h"
#include "model/job_file.h"

#include <signal.h>
#include <sys/stat.h>

/** Or NULL. */
static const char *suggest_first_word(const char *typed)
{
    struct suggestion suggestion = {.typed = slice_of(typed)};
    for (size_t i = 0; i < COMMAND_COUNT; i++)
        suggestion_consider(&suggestion, COMMANDS[i].name);
    suggestion_consider(&suggestion, typed[0] == '-' ? "--help" : "help");
    suggestion_consider(&suggestion, "--version");
    return suggestion.best;
}

static struct error *unknown_command(const char *name)
{
    const char *meant = suggest_first_word(name);
    if (meant)
        return error_advise(error_create(ERROR_USAGE, "unknown command '%.200s'", name),
                            "did you mean '%s'?", meant);
    if (name[0] == '-')
        return error_advise(error_create(ERROR_USAGE, "there is no command and no file"),
                            "name a file, or - for standard input; see memviz --help");
    return error_advise(error_create(ERROR_USAGE, "unknown command '%.200s'", name),
                        "name a file that exists, or a command that memviz --help lists");
}

/** A path that does not exist counts too, so that its error is that of a missing file. */
static bool is_meant_as_file(const char *word)
{
    struct stat status;
    return is_standard_input(word) || lstat(word, &status) == 0 ||
           (strpbrk(word, "./") && !suggest_first_word(word));
}

static struct error *parse_without_command(struct options *options, char *const *arguments)
{
    const char *word = first_operand(arguments);
    if (word && find_command(word))
        return error_advise(error_create(ERROR_USAGE, "the command comes first"),
                            "write memviz %s and then the options, or ./%s for a file of that name",
                            word, word);
    if (!word || !is_meant_as_file(word))
        return unknown_command(word ? word : arguments[0]);
    return options_parse_without_command(options, arguments);
}

/** `command` is NULL if the first word is none. */
static enum status parse_and_run(const struct command *command, char *const *arguments,
                                 struct output *out)
{
    CLEANUP(options_deinit) struct options options = {0};
    if (print_failure(NULL, command ? options_parse(&options, command, arguments + 1)
                                    : parse_without_command(&options, arguments)))
        return STATUS_FAILED;
    if (options.wants_help) {
        write_command_help(out, options.command);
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
    else if (!wants_help)
        return parse_and_run(command, arguments, out);
    else if (command)
        write_command_help(out, command);
    else
        return print_failure(NULL, unknown_command(name));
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
