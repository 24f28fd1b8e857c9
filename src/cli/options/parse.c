#include "cli/options/parse.h"

#include "base/bounds.h"
#include "cli/options/format.h"
#include "cli/options/suggest.h"
#include "model/job_file.h"

#include <unistd.h>

static struct error *unknown_option(const struct command *command, struct slice name)
{
    if (command == &COMMANDS[COMMAND_RENDER] && slice_ends_with(name, "-nameattr"))
        return error_advise(
            error_create(ERROR_USAGE,
                         "--nameattr is not supported, as it can put scripts into the picture"),
            "leave it out");

    struct suggestion suggestion = {.typed = name};
    for (size_t i = 0; i < OPTION_COUNT; i++) {
        if (option_applies(&OPTIONS[i], command))
            suggestion_consider(&suggestion, OPTIONS[i].name);
    }

    struct error *err = error_create(ERROR_USAGE, "unknown option '%.*s'",
                                     (int)MIN(name.length, (size_t)100), name.data);
    return suggestion.best ? error_advise(err, "did you mean '%s'?", suggestion.best)
                           : error_advise(err, "see memviz %s --help", command->name);
}

/** flamegraph.pl takes "-title" for "--title". */
static bool is_spelling_of(const struct command *command, struct slice typed, const char *name)
{
    bool takes_one_dash = command == &COMMANDS[COMMAND_RENDER] && typed.length > 2;
    return name && (slice_is(typed, name) || (takes_one_dash && slice_is(typed, name + 1)));
}

/** Of two with this name, the one for the command. */
static const struct option *find_option(const struct command *command, struct slice name)
{
    const struct option *found = NULL;
    for (const struct option *option = OPTIONS; option < OPTIONS + OPTION_COUNT; option++) {
        if ((is_spelling_of(command, name, option->name) ||
             is_spelling_of(command, name, option->alias)) &&
            (!found || option_applies(option, command)))
            found = option;
    }
    return found;
}

/** Splits "--name=value" and "-ovalue". `ret` is NULL if the argument has no value. */
static struct slice split_argument(const struct command *command, const char *argument,
                                   const char **ret)
{
    size_t length = strcspn(argument, "=");
    *ret = argument[length] ? argument + length + 1 : NULL;
    const struct option *by_letter = find_option(command, (struct slice){argument, 2});
    bool is_long =
        by_letter && !option_applies(by_letter, command) && command == &COMMANDS[COMMAND_RENDER];
    if (by_letter && by_letter->value_name && length > 2 && !is_long) {
        *ret = argument + 2;
        length = 2;
    }
    return (struct slice){argument, length};
}

/** Consumes the option at `*cursor`, and its value. */
static struct error *parse_option(struct options *options, char *const **cursor)
{
    const char *value;
    struct slice name = split_argument(options->command, *(*cursor)++, &value);
    const struct option *option = find_option(options->command, name);
    if (!option)
        return unknown_option(options->command, name);

    const char *command = options->command->name;
    if (!option_applies(option, options->command))
        return error_advise(
            error_create(ERROR_USAGE, "%s does not apply to %s", option->name, command),
            "see memviz %s --help", command);
    if (!option->value_name && value)
        return error_create(ERROR_USAGE, "%s takes no value", option->name);
    if (option->value_name && !value && !**cursor)
        return error_advise(error_create(ERROR_USAGE, "%s needs a value", option->name),
                            "write %s %s", option->name, option->value_name);
    if (option->value_name && !value)
        value = *(*cursor)++;

    options->given[option - OPTIONS] = true;
    return option->store(option, value, (char *)options + option->offset);
}

static struct error *refuse_process(void)
{
    return error_advise(error_create(ERROR_USAGE, "watch takes one pid, or -- and a command"),
                        "for example: memviz watch 4242, or memviz watch -- python train.py");
}

static struct error *refuse_no_command(const struct command *command)
{
    return error_advise(error_create(ERROR_USAGE, "%s needs a command to run", command->name),
                        "for example: memviz %s %s", command->name, command->example);
}

static struct error *parse_operand(struct options *options, const char *operand)
{
    if (options->command->operands != TAKES_PROCESS)
        return VEC_PUSH(&options->files, operand);

    struct integer pid;
    if (options->watched_pid || !integer_parse(slice_of(operand), &pid) || !pid.bits ||
        pid.bits > INT32_MAX)
        return refuse_process();
    options->watched_pid = (pid_t)pid.bits;
    return NULL;
}

static struct error *parse_arguments(struct options *options, char *const *cursor)
{
    bool has_more_options = true;
    while (*cursor && !options->wants_help && !options->watched_command) {
        if (has_more_options && strcmp(*cursor, "--") == 0) {
            has_more_options = false;
            if (*++cursor && options->command->operands == TAKES_PROCESS)
                options->watched_command = cursor;
        } else if (has_more_options && (*cursor)[0] == '-' && (*cursor)[1]) {
            TRY(parse_option(options, &cursor));
        } else if (options->command->operands == TAKES_COMMAND) {
            options->watched_command = cursor;
        } else {
            TRY(parse_operand(options, *cursor++));
        }
    }
    return NULL;
}

static bool is_given(const struct options *options, struct slice name)
{
    return options->given[find_option(options->command, name) - OPTIONS];
}

/** An option is never ignored: one that can have no effect is an error. */
static struct error *check_option(const struct options *options, const struct option *option)
{
    if (option->alters_stacks && options->query.stacks.compat)
        return error_advise(
            error_create(ERROR_USAGE, "--compat gives PyTorch's own stacks, which %s would alter",
                         option->name),
            "leave out one of them");

    for (struct slice rest = slice_of(option->excludes ? option->excludes : ""); rest.length;) {
        struct slice other = slice_split(&rest, ' ');
        if (is_given(options, other))
            return error_advise(error_create(ERROR_USAGE, "%s cannot go with %.*s", option->name,
                                             (int)other.length, other.data),
                                "leave out one of them");
    }

    bool is_diff = options->command == &COMMANDS[COMMAND_DIFF];
    unsigned formats = is_diff && option->diff_formats ? option->diff_formats : option->formats;
    if (formats && !(formats & BIT(options->format)) && !options->is_format_guessed)
        return error_advise(error_create(ERROR_USAGE, "%s does not apply to the %s format",
                                         option->name, FORMAT_NAMES[options->format]),
                            "leave it out, or use --format %s",
                            FORMAT_NAMES[__builtin_ctz(formats & options->command->formats)]);
    return NULL;
}

static struct error *check_standard_input(const struct options *options)
{
    const struct command *command = options->command;
    size_t uses =
        (size_t)is_standard_input(options->baseline) + is_standard_input(options->budget_file);
    for (size_t i = 0; i < options->files.count; i++)
        uses += is_standard_input(options->files.items[i]);
    for (size_t i = 0; i < options->rule_files.count; i++)
        uses += is_standard_input(options->rule_files.items[i]);

    if (uses > 1)
        return error_advise(error_create(ERROR_USAGE, "standard input can be read only once"),
                            "name the other files");
    if (uses && isatty(STDIN_FILENO))
        return error_advise(
            error_create(ERROR_USAGE, "%s needs a file, or one piped in", command->name),
            "for example: memviz %s %s", command->name, command->example);
    return NULL;
}

static struct error *check_files(struct options *options)
{
    const struct command *command = options->command;
    size_t count = options->files.count;
    if (command->operands == TAKES_COMMAND)
        return options->watched_command ? NULL : refuse_no_command(command);
    if (command->operands == TAKES_PROCESS)
        return !options->watched_pid == !options->watched_command ? refuse_process() : NULL;
    if (command->operands == TAKES_ONE && count > 1)
        return error_advise(
            error_create(ERROR_USAGE, "%s takes one file, but got %zu", command->name, count),
            "run it once for each");
    if (command->operands == TAKES_TWO && count != 2)
        return error_advise(
            error_create(ERROR_USAGE, "%s takes two files, but got %zu", command->name, count),
            "for example: memviz %s %s", command->name, command->example);

    if (count == 0)
        TRY(VEC_PUSH(&options->files, "-"));
    return check_standard_input(options);
}

static void set_defaults_of_format(struct options *options)
{
    struct stack_options *stacks = &options->query.stacks;
    stacks->is_for_picture =
        BIT(options->format) & (BIT(FORMAT_SVG) | BIT(FORMAT_TREE) | BIT(FORMAT_HTML));
    stacks->is_for_export =
        BIT(options->format) & (BIT(FORMAT_FOLDED) | BIT(FORMAT_SPEEDSCOPE) | BIT(FORMAT_PPROF));
    bool is_for_reading =
        stacks->is_for_picture || options->command == &COMMANDS[COMMAND_ALLOCATIONS];
    if (is_for_reading && !stacks->compat && !is_given(options, slice_of("--frames")))
        stacks->frames = FRAMES_COMPACT;

    /* These keep a frame's file apart from its name, and so have room for all of it. */
    if (options->format == FORMAT_SPEEDSCOPE || options->format == FORMAT_PPROF)
        stacks->full_paths = true;
}

static struct error *parse_for(struct options *options, const struct command *command,
                               bool is_typed, char *const *arguments)
{
    *options = (struct options){.command = command,
                                .has_no_command = !is_typed,
                                .read.max_input = DEFAULT_MAX_INPUT,
                                .record.max_entries = DEFAULT_MAX_ENTRIES,
                                .watch = {.interval = 1, .growth = DEFAULT_GROWTH}};
    TRY(parse_arguments(options, arguments));
    if (options->wants_help)
        return NULL;

    if (options->output && strcmp(options->output, "-") == 0)
        options->output = NULL;
    TRY(choose_format(options));
    for (size_t i = 0; i < OPTION_COUNT; i++) {
        if (options->given[i])
            TRY(check_option(options, &OPTIONS[i]));
    }

    /* As in flamegraph.pl, --total is in the input's own unit. */
    if (!amount_is_zero(options->factor) &&
        !amount_multiply(&options->style.total, options->factor))
        return error_factor_too_large();

    set_defaults_of_format(options);
    return check_files(options);
}

struct error *options_parse(struct options *options, const struct command *command,
                            char *const *arguments)
{
    return parse_for(options, command, true, arguments);
}

struct error *options_parse_without_command(struct options *options, char *const *arguments)
{
    struct error *refusal = parse_for(options, &COMMANDS[COMMAND_REPORT], false, arguments);
    if (!refusal || refusal->kind != ERROR_USAGE)
        return refusal;

    /* Whether the files are logs, which take the options of oom, is known only when they are read.
     */
    options_deinit(options);
    struct error *err = parse_for(options, &COMMANDS[COMMAND_OOM], false, arguments);
    if (err) {
        error_destroy(err);
        return refusal;
    }
    options->refusal = refusal;
    return NULL;
}

struct error *options_check_for_logs(const struct options *options)
{
    const struct command *oom = &COMMANDS[COMMAND_OOM];
    for (size_t i = 0; i < OPTION_COUNT; i++) {
        if (options->given[i] && !option_applies(&OPTIONS[i], oom))
            return error_advise(
                error_create(ERROR_USAGE, "%s does not apply to a text log", OPTIONS[i].name),
                "see memviz oom --help");
    }
    if (oom->formats & BIT(options->format))
        return NULL;
    return error_advise(error_create(ERROR_USAGE, "a text log has too little for the %s format",
                                     FORMAT_NAMES[options->format]),
                        "use --format %s", list_choices(formats_of(oom).text).text);
}

const char *first_operand(char *const *arguments)
{
    const struct command *command = &COMMANDS[COMMAND_REPORT];
    for (; *arguments && (*arguments)[0] == '-' && (*arguments)[1]; arguments++) {
        if (strcmp(*arguments, "--") == 0)
            return arguments[1];

        const char *value;
        const struct option *option =
            find_option(command, split_argument(command, *arguments, &value));
        if (option && option->value_name && !value && arguments[1])
            arguments++;
    }
    return *arguments;
}
