#include "cli/options/format.h"

#include <strings.h>
#include <unistd.h>

struct choice_list formats_of(const struct command *command)
{
    struct choice_list list = {""};
    for (unsigned format = 0; format < FORMAT_COUNT; format++) {
        size_t used = strlen(list.text);
        if (command->formats & BIT(format))
            snprintf(list.text + used, sizeof(list.text) - used, "%s%s", used ? "|" : "",
                     FORMAT_NAMES[format]);
    }
    return list;
}

/** The text of a command that writes pages is only their findings, so it must be asked for. */
static bool wants_page(const struct options *options)
{
    return options->command->formats & BIT(FORMAT_HTML) && !options->has_no_command;
}

static const char *plain_format_of(const struct options *options)
{
    const struct command *command = options->command;
    if (wants_page(options))
        return "markdown";
    if (command->formats & BIT(FORMAT_TEXT))
        return "text";
    if (command->formats & BIT(FORMAT_JSON))
        return "json";
    return command->formats & BIT(FORMAT_TREE) ? "tree" : "folded";
}

static bool has_extension(struct slice path, const char *extension)
{
    size_t length = strlen(extension);
    return path.length >= length &&
           strncasecmp(path.data + path.length - length, extension, length) == 0;
}

static enum compression compression_of(struct slice name)
{
    if (has_extension(name, ".zst") || has_extension(name, ".zstd"))
        return COMPRESSION_ZSTD;
    return has_extension(name, ".gz") ? COMPRESSION_GZIP : COMPRESSION_NONE;
}

/** The format that a file's name asks for, which no command may be able to write. Or NULL. */
static const char *format_for_path(const struct options *options, const char *path)
{
    static const char *const EXTENSIONS[][2] = {
        {".svg", "svg"},         {".folded", "folded"}, {".speedscope.json", "speedscope"},
        {".json", "json"},       {".csv", "csv"},       {".md", "markdown"},
        {".html", "html"},       {".xml", "junit"},     {".pb.gz", "pprof"},
        {".msgpack", "msgpack"}, {".jsonl", "json"},    {".txt", NULL},
    };

    struct slice name = slice_of(path);
    if (options->command == &COMMANDS[COMMAND_CONVERT]) {
        if (compression_of(name) != COMPRESSION_NONE)
            name.length = slice_find_last_of(name, ".");
        if (has_extension(name, ".pickle") || has_extension(name, ".pkl"))
            return "a pickle";
    }

    for (size_t i = 0; i < COUNT_OF(EXTENSIONS); i++) {
        if (has_extension(name, EXTENSIONS[i][0]))
            return EXTENSIONS[i][1] ? EXTENSIONS[i][1] : plain_format_of(options);
    }

    bool is_packed = compression_of(name) != COMPRESSION_NONE || has_extension(name, ".xz") ||
                     has_extension(name, ".bz2");
    return is_packed ? "that compression" : NULL;
}

static struct error *refuse_format(const struct options *options, const char *name)
{
    const char *command = options->command->name;
    struct choice_list choices = list_choices(formats_of(options->command).text);
    if (options->command == &COMMANDS[COMMAND_FOLDED] && strcmp(name, "svg") == 0)
        return error_advise(error_create(ERROR_USAGE, "folded cannot write svg"),
                            "use memviz memory or memviz segments");
    if (options->format_name)
        return error_advise(error_create(ERROR_USAGE, "%s cannot write '%.100s'", command, name),
                            "use --format %s", choices.text);
    return error_advise(error_create(ERROR_USAGE,
                                     "%s cannot write %s, which the name '%.200s' asks for",
                                     command, name, options->output),
                        "choose another name, or add --format %s", choices.text);
}

static struct error *refuse_terminal(const char *name)
{
    return error_advise(error_create(ERROR_USAGE, "%s is binary, and this is a terminal", name),
                        "add -o FILE");
}

struct error *choose_format(struct options *options)
{
    const struct command *command = options->command;
    const char *name = options->format_name;
    if (!name && options->output)
        name = format_for_path(options, options->output);

    options->compression = compression_of(slice_of(options->output ? options->output : ""));

    bool is_for_terminal = !options->output && isatty(STDOUT_FILENO);
    if (!name && is_for_terminal && command->formats & (BIT(FORMAT_SVG) | BIT(FORMAT_HTML))) {
        name = plain_format_of(options);
        options->is_format_guessed = !options->has_no_command;
    }

    if (!name)
        name = wants_page(options) ? "html" : FORMAT_NAMES[__builtin_ctz(command->formats)];

    for (unsigned format = 0; format < FORMAT_COUNT; format++) {
        if (command->formats & BIT(format) && strcmp(name, FORMAT_NAMES[format]) == 0) {
            options->format = format;
            bool is_binary = format == FORMAT_PPROF || format == FORMAT_MSGPACK;
            return is_for_terminal && is_binary ? refuse_terminal(name) : NULL;
        }
    }
    return refuse_format(options, name);
}

static bool names_other_picture(const char *path)
{
    static const char *const EXTENSIONS[] = {".png", ".jpg", ".jpeg", ".webp", ".pdf", NULL};
    return path && slice_any(has_extension, slice_of(path), EXTENSIONS);
}

bool misnames_svg(const struct options *options)
{
    return (options->format == FORMAT_SVG && names_other_picture(options->output)) ||
           names_other_picture(options->watch.plot);
}
