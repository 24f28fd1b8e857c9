#include "commands/commands.h"

#include "cli/destination.h"
#include "cli/options/table.h"
#include "commands/oom/text_logs.h"
#include "commands/recorded_folder.h"
#include "read/input.h"

static command_body *const BODIES[COMMAND_COUNT] = {
    [COMMAND_MEMORY] = run_memory,
    [COMMAND_SEGMENTS] = run_segments,
    [COMMAND_FOLDED] = run_folded,
    [COMMAND_RENDER] = run_render,
    [COMMAND_DIFF] = run_diff,
    [COMMAND_COMPARE] = run_compare,
    [COMMAND_STATS] = run_stats,
    [COMMAND_TOP] = run_top,
    [COMMAND_ALLOCATIONS] = run_allocations,
    [COMMAND_BROWSE] = run_browse,
    [COMMAND_TIMELINE] = run_timeline,
    [COMMAND_TRACE] = run_trace,
    [COMMAND_OOM] = run_oom,
    [COMMAND_WHATIF] = run_whatif,
    [COMMAND_LEAKS] = run_leaks,
    [COMMAND_REPORT] = run_report,
    [COMMAND_CHECK] = run_check,
    [COMMAND_PROFILE] = run_profile,
    [COMMAND_CONVERT] = run_convert,
};

static struct error *load_rules(const char *path, struct rules *rules)
{
    CLEANUP(input_close) int fd = -1;
    TRY(input_open(path, &fd));
    return read_rules(fd, rules);
}

static struct error *run_body(struct options *options, struct command_context *context)
{
    bool has_logs = false;
    if (options->has_no_command || options->command == &COMMANDS[COMMAND_OOM])
        TRY(explain_text_logs(context, &has_logs));
    if (has_logs)
        return NULL;

    struct error *refusal = options->refusal;
    options->refusal = NULL;
    return refusal ? refusal : BODIES[options->command - COMMANDS](context);
}

enum status run_command(struct options *options)
{
    if (options->command == &COMMANDS[COMMAND_WATCH])
        return run_watch(options);
    if (options->command == &COMMANDS[COMMAND_RECORD])
        return run_record(options);

    for (size_t i = 0; i < options->rule_files.count; i++) {
        const char *path = options->rule_files.items[i];
        if (print_failure(file_name(path), load_rules(path, &options->query.stacks.rules)))
            return STATUS_FAILED;
    }

    CLEANUP(arena_deinit) struct arena paths = {0};
    for (size_t i = 0; options->command->operands != TAKES_MANY && i < options->files.count; i++) {
        const char *path = options->files.items[i];
        if (print_failure(file_name(path), choose_recorded_file(&options->files.items[i], &paths)))
            return STATUS_FAILED;
    }

    struct destination destination;
    struct error *err = destination_open(&destination, options);
    if (err)
        return print_failure(destination.name, err);

    CLEANUP(context_deinit)
    struct command_context context = {.options = options, .out = &destination.out};
    err = run_body(options, &context);
    enum status status = finish_output(options, &destination, context.file, err);
    if (status == STATUS_DONE)
        print_new_warnings(&context);
    return MAX(status, context.status);
}
