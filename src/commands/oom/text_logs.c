#include "commands/oom/text_logs.h"

#include "cli/options/parse.h"
#include "cli/terminal.h"
#include "commands/oom/messages.h"
#include "read/failed_dumps.h"
#include "read/file_list.h"
#include "read/log/read_log.h"
#include "read/log/recognise.h"

struct log_search {
    VEC(const struct job_file *) logs;
    bool has_snapshot;        /* Or a file that its reader must judge. */
    bool is_meant_as_log;     /* One was named itself, and not like a snapshot. */
    struct error *no_message; /* What to say of the first log, if none has any. */
    struct oom_log log;
};

static void log_search_deinit(struct log_search *search)
{
    VEC_DEINIT(&search->logs);
    error_destroy(search->no_message);
    oom_log_deinit(&search->log);
}

/** Whether a file that is no log keeps the others from being read as logs. */
static bool counts_as_snapshot(const struct job_file *file, enum log_likeness likeness)
{
    if (likeness == LIKE_SNAPSHOT || is_named_like_dump(file))
        return true;
    return likeness == LIKE_OTHER && !file->found_in;
}

static struct error *look_at(struct command_context *context, const struct job_file *file,
                             struct log_search *search)
{
    struct read_options options =
        context_read_options(context, READ_HISTORY, context->log_files.list.count == 1);
    CLEANUP(begun_input_deinit) struct begun_input input = input_begin(file->path, &options);
    if (input.failure && input.failure->kind == ERROR_NO_MEMORY)
        return take_failure(&input);

    enum log_likeness likeness =
        input.failure ? LIKE_SNAPSHOT : log_likeness_of(source_window(input.source));
    if (likeness != LIKE_LOG || (file->found_in && !is_named_like_log(file->path))) {
        search->has_snapshot = counts_as_snapshot(file, likeness);
    } else {
        TRY(VEC_PUSH(&search->logs, file));
        search->is_meant_as_log |= !file->found_in && !is_named_like_dump(file);
        if (!search->no_message)
            search->no_message = error_no_message(source_window(input.source));
    }
    return begun_inputs_keep(&context->begun, &input);
}

static struct error *find_logs(struct command_context *context, struct log_search *search)
{
    const struct job_files *files = &context->log_files;
    TRY(list_files(context->options->files.items, context->options->files.count,
                   &context->log_files));
    for (size_t i = 0; i < files->list.count && !search->has_snapshot; i++)
        TRY(look_at(context, &files->list.items[i], search));
    return NULL;
}

static struct error *read_one_log(struct command_context *context, const struct job_file *file,
                                  bool is_alone, struct oom_log *log)
{
    struct read_options options = context_read_options(context, READ_HISTORY, is_alone);
    CLEANUP(begun_input_deinit) struct begun_input input = input_resume(file->path, &options);
    TRY(take_failure(&input));
    TRY(check_is_not_output(context->options->output, file->path));
    return read_log(&input.source, file, log);
}

/** A log that cannot be read to its end spoils the exit status, but what it had still counts. */
static struct error *read_logs(struct command_context *context, struct log_search *search,
                               struct unread_logs *unread)
{
    TRY(stack_table_init(&search->log.stacks));
    for (size_t i = 0; i < search->logs.count; i++) {
        const struct job_file *file = search->logs.items[i];
        struct error *err = read_one_log(context, file, search->logs.count == 1, &search->log);
        progress_end();
        if (!err)
            continue;

        bool is_fatal = err->kind == ERROR_NO_MEMORY || err->kind == ERROR_USAGE ||
                        (i + 1 == search->logs.count && !search->log.messages.count);
        if (is_fatal) {
            context->file = file_name(file->path);
            return err;
        }
        print_error(file_name(file->path), err);
        context->status = STATUS_FAILED;
        struct error *no_room = VEC_PUSH(&unread->list, (struct unread_log){file, *err});
        error_destroy(err);
        TRY(no_room);
    }
    return NULL;
}

static struct error *refuse_logs(struct command_context *context, struct log_search *search)
{
    struct error *err = search->no_message;
    search->no_message = NULL;
    if (search->logs.count == 1) {
        context->file = file_name(search->logs.items[0]->path);
    } else if (err->kind != ERROR_NO_MEMORY) {
        snprintf(err->cause, sizeof(err->cause),
                 "these %zu files are no snapshots, and their text has no out-of-memory message",
                 search->logs.count);
    }
    return err;
}

static void unread_logs_deinit(struct unread_logs *unread)
{
    VEC_DEINIT(&unread->list);
}

struct error *explain_text_logs(struct command_context *context, bool *ret)
{
    *ret = false;
    CLEANUP(log_search_deinit) struct log_search search = {0};
    TRY(find_logs(context, &search));
    if (search.has_snapshot || !search.logs.count)
        return NULL;

    CLEANUP(unread_logs_deinit) struct unread_logs unread = {0};
    TRY(read_logs(context, &search, &unread));

    /* With no message, the reader of snapshots may have more to say, but cannot read a pipe again.
     */
    if (!search.log.messages.count && !search.log.refusal_count)
        return search.is_meant_as_log || context->begun.list.count ? refuse_logs(context, &search)
                                                                   : NULL;

    *ret = true;
    TRY(options_check_for_logs(context->options));
    return write_messages(context, &search.log, &unread);
}
