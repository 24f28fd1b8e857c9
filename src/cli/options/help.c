#include "cli/options/help.h"

#include "cli/options/format.h"

enum {
    HELP_COLUMN = 24,
    HELP_WIDTH = 80,
    CHOICES_COLUMN = 8,
};

static void write_topic(struct output *out, enum topic topic)
{
    static const char *const QUESTIONS[] = {TOPICS(AS_TEXT)};
    size_t written = 0;
    for (size_t i = 0; i < COMMAND_COUNT; i++) {
        if (COMMANDS[i].topic != topic)
            continue;
        if (!written++)
            output_format(out, "\n%s\n", QUESTIONS[topic]);
        output_format(out, "  %-13s%s\n", COMMANDS[i].name, COMMANDS[i].summary);
    }
}

void write_usage(struct output *out)
{
    output_text(out,
                "memviz shows what holds the memory in a PyTorch GPU memory snapshot.\n\n"
                "Usage: memviz FILE... [OPTIONS]            Start here: the findings, as text\n"
                "       memviz COMMAND [OPTIONS] [FILE...]\n");
    for (enum topic topic = 0; topic < TOPIC_COUNT; topic++)
        write_topic(out, topic);

    output_text(
        out, "\nFILE is a pickle, JSON, MessagePack or a trace_plot page, plain or compressed.\n"
             "A torch.profiler trace or a tracemalloc dump will do as well.\n"
             "For oom, or with no command, so will a log with PyTorch's error text.\n"
             "Where several may be given, so may a directory. Without FILE, or with -, a\n"
             "command reads standard input. To record snapshots:\n\n"
             "  memviz record -- python train.py\n\n"
             "'memviz COMMAND --help' lists the options; 'memviz --version' gives the version.\n");
}

/** Writes a form up to its last choice that fits on a line, and returns the rest. */
static const char *write_first_choices(struct output *out, const char *form)
{
    if (strlen(form) <= HELP_WIDTH)
        return form;

    size_t length = slice_find_last_of((struct slice){form, HELP_WIDTH}, "|") + 1;
    output_format(out, "%.*s\n%*s", (int)length, form, CHOICES_COLUMN, "");
    return form + length;
}

static void write_option(struct output *out, const struct command *command,
                         const struct option *option)
{
    struct choice_list formats = formats_of(command);
    const char *value = strcmp(option->name, "--format") == 0 ? formats.text : option->value_name;
    bool has_letter = option->alias && option->alias[1] != '-';

    char form[256];
    int length =
        snprintf(form, sizeof(form), "  %s%s%s%s%s", has_letter ? option->alias : "",
                 has_letter ? ", " : "", option->name, value ? " " : "", value ? value : "");
    if (length + 2 > HELP_COLUMN)
        output_format(out, "%s\n%*s%s\n", write_first_choices(out, form), HELP_COLUMN, "",
                      option->help);
    else
        output_format(out, "%-*s%s\n", HELP_COLUMN, form, option->help);
}

void write_command_help(struct output *out, const struct command *command)
{
    static const char *const OPERANDS[] = {[TAKES_ONE] = "[FILE]",
                                           [TAKES_TWO] = "BEFORE AFTER",
                                           [TAKES_MANY] = "[FILE...]",
                                           [TAKES_PROCESS] = "PID | -- COMMAND...",
                                           [TAKES_COMMAND] = "-- COMMAND..."};
    output_format(out, "%s.\n\nUsage: memviz %s [OPTIONS] %s\n", command->summary, command->name,
                  OPERANDS[command->operands]);

    const char *section = "";
    for (size_t i = 0; i < OPTION_COUNT; i++) {
        if (!option_applies(&OPTIONS[i], command))
            continue;
        if (strcmp(section, OPTIONS[i].section) != 0) {
            section = OPTIONS[i].section;
            output_format(out, "\n%s:\n", section);
        }
        write_option(out, command, &OPTIONS[i]);
    }
    output_format(out, "\nExample:\n  memviz %s %s\n", command->name, command->example);
}
