#include "commands/context.h"

#include "cli/messages.h"
#include "cli/terminal.h"
#include "read/input.h"
#include "stacks/user_package.h"

#include <unistd.h>

/* Longer lines of prose are hard to read, however wide the terminal. */
enum {
    WIDEST_TEXT = 100
};

static enum status load_rules(struct options *request)
{
    for (size_t i = 0; i < request->rule_files.count; i++) {
        const char *path = request->rule_files.items[i];
        int fd;
        struct error *err = input_open(path, &fd);
        if (!err) {
            err = read_rules(fd, &request->view.stacks.rules);
            input_close(fd);
        }
        if (err)
            return print_failure(file_name(path), err);
    }
    return STATUS_DONE;
}

struct read_options task_read_options(const struct task *task, enum read_depth depth, bool is_alone)
{
    const struct options *request = task->request;
    const struct selection *selection = &request->question.selection;
    struct read_options options = request->read;
    options.depth =
        selection->has_device && selection->device == HOST_DEVICE ? MAX(depth, READ_HOST) : depth;
    options.progress = is_alone && !request->quiet && isatty(STDERR_FILENO) ? progress_show : NULL;
    return options;
}

struct error *task_note_user_code(const struct task *task, const struct snapshot *snapshot,
                                  struct warnings *warnings)
{
    const struct options *request = task->request;
    const struct stack_options *stacks = &request->view.stacks;
    bool is_export = request->format == FORMAT_FOLDED || request->format == FORMAT_PPROF ||
                     request->format == FORMAT_SPEEDSCOPE;
    bool shows_user_code =
        !is_export || stacks->frames == FRAMES_USER || stacks->frames == FRAMES_COMPACT;
    return shows_user_code && patterns_are_empty(&stacks->user_code)
               ? note_user_package(&snapshot->stacks, warnings)
               : NULL;
}

struct error *task_load_with(struct task *task, const struct read_options *options)
{
    const char *path = task->request->files.items[0];
    task->file = file_name(path);
    struct error *err = input_read_snapshot(path, options, &task->snapshot, &task->warnings);
    progress_end();
    return err;
}

struct error *task_load(struct task *task, enum read_depth depth)
{
    struct read_options options = task_read_options(task, depth, true);
    TRY(task_load_with(task, &options));
    return task_note_user_code(task, &task->snapshot, &task->warnings);
}

struct error *task_name_warnings(struct task *task)
{
    if (!task->file)
        return NULL;

    struct warnings unnamed = task->warnings;
    task->warnings = (struct warnings){0};
    struct error *err = warnings_adopt(&task->warnings, &unnamed, task->file);
    warnings_deinit(&unnamed);
    task->file = NULL;
    return err;
}

static void print_new_warnings(struct task *task)
{
    for (; task->printed_warnings < task->warnings.list.count; task->printed_warnings++)
        print_warning(task->request, task->file, task->warnings.list.items[task->printed_warnings]);
}

void task_print_warnings(struct task *task)
{
    /* On a terminal they wait, or the output would scroll them away. */
    if (!isatty(fileno(task->out->file)))
        print_new_warnings(task);
}

static void print_warnings_early(void *task)
{
    task_print_warnings(task);
}

static enum report_format report_format_of(enum format format)
{
    static const enum report_format TABLE[FORMAT_COUNT] = {[FORMAT_JSON] = REPORT_JSON,
                                                           [FORMAT_CSV] = REPORT_CSV,
                                                           [FORMAT_HTML] = REPORT_HTML,
                                                           [FORMAT_MARKDOWN] = REPORT_MARKDOWN};
    return TABLE[format];
}

struct inquiry task_inquiry(struct task *task)
{
    return (struct inquiry){
        .snapshot = &task->snapshot,
        .file = task->file,
        .warnings = &task->warnings,
        .out = task->out,
        .format = report_format_of(task->request->format),
        .columns = MIN(terminal_columns(task->out->file), (size_t)WIDEST_TEXT),
        .use_color = terminal_takes_color(task->out->file),
        .on_begin = print_warnings_early,
        .context = task,
    };
}

enum status run_task(struct options *request, task_body *body)
{
    if (load_rules(request) != STATUS_DONE)
        return STATUS_FAILED;

    struct destination destination;
    struct error *err = destination_open(&destination, request);
    if (err)
        return print_failure(destination.name, err);

    struct task task = {.request = request, .question = request->question, .out = &destination.out};
    task.question.stacks = &request->view.stacks;
    task.question.title = request->style.title;
    task.question.width = request->style.width;
    err = body(&task);

    enum status status = finish_output(request, &destination, task.file, err);
    if (status == STATUS_DONE)
        print_new_warnings(&task);
    snapshot_deinit(&task.snapshot);
    warnings_deinit(&task.warnings);
    job_files_deinit(&task.files);
    job_files_deinit(&task.baseline_files);
    return MAX(status, task.status);
}
