#include "targets.h"

#include "cli/messages.h"
#include "cli/options/parse.h"
#include "commands/commands.h"
#include "read/bytes/sniff.h"
#include "read/input.h"

#include <unistd.h>

enum {
    MAX_WORDS = 32,
    MAX_LINE = 400,
    /* Beyond these, a command is slow because it was asked to be. */
    MAX_BUCKETS = 2000,
    MAX_WIDTH = 4000,
    MAX_INPUT = 1 << 22,
};

/* In a command, "@" is the input, and "seed" a sound snapshot in the working directory. */
static const char *const SNAPSHOT_COMMANDS[] = {
    "memory @",
    "segments @ --at peak --format tree --group-by device,pool,category,file",
    "folded @ --compat",
    "folded @ --at oom --frames user --granularity function",
    "memory @ --at start --format pprof --device -1",
    "memory @ --at event:3 --format speedscope --frames all",
    "stats @ --map --at peak",
    "stats @ seed --format json -j 1",
    "top @ --churn --format csv",
    "timeline @ --width 300",
    "timeline @ --by category --format text",
    "trace @",
    "allocations @ --all",
    "allocations @ --pins --at peak --format csv",
    "allocations @ --address 4096 --format json",
    "oom @",
    "leaks @",
    "leaks seed @ seed --series --format markdown -j 1",
    "diff seed @ --at peak -j 1",
    "diff @ seed --format text -j 1",
    "compare seed @ -j 1",
    "report @ --format text",
    "whatif @ -j 1",
    "whatif @ -j 1 --batch 2:3 --capacity 1GiB --ignore adam --set default --set "
    "max_split_size_mb:32,garbage_collection_threshold:0.5,per_process_memory_fraction:0.9",
    "check @ --no-oom --no-leaks --max-fragmentation 1% --baseline seed --max-growth 1%",
    "report @",
    "convert @",
    "convert @ --format msgpack",
    "convert @ --redact",
    NULL,
};

static const char *const RECORDED_COMMANDS[] = {
    "stats @",
    "report @ --format text",
    "report @",
    "oom @",
    "whatif @ -j 1",
    "timeline @ --by category",
    "check @ --no-oom --max-peak 1GiB",
    "convert @ --redact",
    NULL,
};

static const char *const ZIP_COMMANDS[] = {"memory @", "stats @", "convert @", NULL};

/* "%" is the input itself, as one word. */
static const char *const ALLOCATOR_COMMANDS[] = {
    "whatif seed -j 1 --set %",
    "whatif seed -j 1 --capacity 100MiB --set %",
    NULL,
};

static const char *const TRACE_COMMANDS[] = {
    "memory @ --at peak --frames user",
    "profile @",
    "profile @ --weight flops --format tree",
    "profile @ --format pprof",
    "stats @",
    "trace @ --format json",
    "oom @",
    "allocations @ --address 4096 --at peak",
    "report @",
    "diff @ @ --format text -j 1",
    NULL,
};

static const char *const FOLDED_COMMANDS[] = {
    "render @",
    "render @ --format tree --countname bytes",
    "render @ --reverse --inverted --colors java",
    "render @ --flamechart --negate --minwidth 0",
    NULL,
};

static const char *const LOG_COMMANDS[] = {
    "oom @",
    "oom @ --format json",
    "oom @ @ --format markdown --device 0 --full-paths",
    NULL,
};

static const char *const SETTINGS_COMMANDS[] = {
    "top seed --by category --rules @",
    "check seed --budget @ --baseline seed --max-growth 1% --format junit",
    "check seed --baseline @ --max-growth 0 --format github",
    NULL,
};

/** It has no command line: it compares the pickle reader with and without its shortcuts. */
static const char *const SHORTCUT_COMMANDS[] = {"", NULL};

/** The input is the command line itself, a word to a line. */
static const char *const OPTIONS_COMMANDS[] = {"", NULL};

/* The C library takes exponential time or space over some regular expressions. */
static bool has_wild_pattern(struct slice input)
{
    static const char *const REPEATS[] = {"++", "**", "+*", "*+", "?*", "?+", ")*", ")+", NULL};
    for (size_t i = 1; i < input.length; i++) {
        char before = input.data[i - 1];
        if ((before == '{' || before == '\\') && (is_digit(input.data[i]) || input.data[i] == ','))
            return true;
    }
    return slice_any(slice_contains, input, REPEATS);
}

static const struct target {
    const char *name;
    const char *const *commands;
    enum content content; /* What the input must be; CONTENT_UNKNOWN for anything. */
    bool has_patterns;
} TARGETS[] = {
    {"pickle", SNAPSHOT_COMMANDS, CONTENT_PICKLE, false},
    {"shortcuts", SHORTCUT_COMMANDS, CONTENT_PICKLE, false},
    {"zip", ZIP_COMMANDS, CONTENT_TORCH_ZIP, false},
    {"recorded", RECORDED_COMMANDS, CONTENT_PICKLE, false},
    {"allocator", ALLOCATOR_COMMANDS, CONTENT_UNKNOWN, false},
    {"json", SNAPSHOT_COMMANDS, CONTENT_JSON, false},
    {"msgpack", SNAPSHOT_COMMANDS, CONTENT_MSGPACK, false},
    {"html", SNAPSHOT_COMMANDS, CONTENT_HTML, false},
    {"trace", TRACE_COMMANDS, CONTENT_JSON, false},
    {"folded", FOLDED_COMMANDS, CONTENT_UNKNOWN, false},
    {"log", LOG_COMMANDS, CONTENT_UNKNOWN, false},
    {"settings", SETTINGS_COMMANDS, CONTENT_UNKNOWN, true},
    {"options", OPTIONS_COMMANDS, CONTENT_UNKNOWN, true},
};

const struct target *find_target(const char *name)
{
    for (size_t i = 0; name && i < COUNT_OF(TARGETS); i++) {
        if (strcmp(name, TARGETS[i].name) == 0)
            return &TARGETS[i];
    }
    return NULL;
}

size_t target_command_count(const struct target *target)
{
    size_t count = 0;
    while (target->commands[count])
        count++;
    return count;
}

/** The path of a nameless file that holds the input. */
static char *store_input(struct slice input)
{
    static char path[32];
    static FILE *file;
    if (!file && (file = tmpfile()))
        snprintf(path, sizeof(path), "/dev/fd/%d", fileno(file));

    if (!file || pwrite(fileno(file), input.data, input.length, 0) != (ssize_t)input.length ||
        ftruncate(fileno(file), (off_t)input.length) != 0)
        abort();
    return path;
}

/** A made-up command line is parsed whole, but may not start a program or name any file. */
static bool confine(struct options *options)
{
    for (size_t i = 0; i < options->files.count; i++)
        options->files.items[i] = "seed";
    options->baseline = options->baseline ? "seed" : NULL;
    options->output = options->budget_file = NULL;
    options->rule_files.count = 0;
    return options->command->operands != TAKES_PROCESS && !options->watched_command &&
           options->bucket_count <= MAX_BUCKETS && options->style.width <= MAX_WIDTH;
}

static int run_words(char *const *words, bool is_made_up)
{
    const struct command *command = words[0] ? find_command(words[0]) : NULL;
    if (!command)
        return -1;

    struct options options;
    enum status status = print_failure(NULL, options_parse(&options, command, words + 1));
    options.read.max_input = MIN(options.read.max_input, (uint64_t)MAX_INPUT);
    if (status == STATUS_DONE && !options.wants_help && (!is_made_up || confine(&options)))
        status = run_command(&options);
    options_deinit(&options);
    return (int)status;
}

/** The older form of torch.save() is a row of pickles. */
static enum content content_of(struct slice start)
{
    enum content content = sniff(start);
    return content == CONTENT_TORCH_LEGACY ? CONTENT_PICKLE : content;
}

static struct error *read_history(const char *path, bool avoids_shortcuts, struct snapshot *ret)
{
    CLEANUP(warnings_deinit) struct warnings warnings = {0};
    struct read_options options = {MAX_INPUT, READ_HISTORY, .avoids_shortcuts = avoids_shortcuts};
    return input_read_snapshot(path, &options, ret, &warnings);
}

static bool is_same_event(const struct snapshot *a, const struct snapshot *b, size_t index)
{
    const struct event *first = &a->log.events.items[index], *second = &b->log.events.items[index];
    return first->address == second->address && first->size == second->size &&
           first->time_us == second->time_us && first->stack == second->stack &&
           first->action == second->action && first->has_category == second->has_category &&
           first->category == second->category &&
           memcmp(event_context(&a->log, first), event_context(&b->log, second),
                  sizeof(struct event_context)) == 0;
}

/** Aborts unless a pickle gives the same log with the reader's shortcuts as without them. */
static int compare_readers(const char *path)
{
    CLEANUP(snapshot_deinit) struct snapshot fast = {0};
    CLEANUP(snapshot_deinit) struct snapshot general = {0};
    struct error *fast_err = read_history(path, false, &fast);
    struct error *general_err = read_history(path, true, &general);

    bool is_same = !fast_err == !general_err;
    if (is_same && !fast_err)
        is_same = fast.log.events.count == general.log.events.count &&
                  fast.heap.blocks.count == general.heap.blocks.count;
    for (size_t i = 0; is_same && !fast_err && i < fast.log.events.count; i++)
        is_same = is_same_event(&fast, &general, i);
    if (!is_same)
        abort();

    int status = fast_err ? STATUS_FAILED : STATUS_DONE;
    error_destroy(fast_err);
    error_destroy(general_err);
    return status;
}

int target_run(const struct target *target, size_t command, struct slice input)
{
    struct slice start = slice_until(input, MIN(input.length, (size_t)SNIFF_BYTES));
    if ((target->content != CONTENT_UNKNOWN && content_of(start) != target->content) ||
        (target->has_patterns && has_wild_pattern(input)))
        return -1;

    if (target->commands == SHORTCUT_COMMANDS)
        return compare_readers(store_input(input));

    bool is_made_up = target->commands == OPTIONS_COMMANDS;
    struct slice text = is_made_up ? input : slice_of(target->commands[command]);
    char line[MAX_LINE] = "", *words[MAX_WORDS] = {NULL}, *rest = NULL;
    memcpy(line, text.data, MIN(text.length, sizeof(line) - 1));
    char word[MAX_LINE] = "";
    memcpy(word, input.data, MIN(input.length, sizeof(word) - 1));

    for (size_t i = 0; i + 1 < MAX_WORDS; i++) {
        words[i] = strtok_r(i ? NULL : line, is_made_up ? "\n" : " ", &rest);
        if (!words[i])
            break;
        if (!is_made_up && strcmp(words[i], "@") == 0)
            words[i] = store_input(input);
        if (!is_made_up && strcmp(words[i], "%") == 0)
            words[i] = word;
    }
    return run_words(words, is_made_up);
}
