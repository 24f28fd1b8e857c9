/* watch: the host memory of a running process and its descendants. */
#include "base/clock.h"
#include "cli/destination.h"
#include "cli/messages.h"
#include "commands/commands.h"
#include "commands/watch/watched_child.h"
#include "watch/show.h"
#include "watch/signals.h"

#include <errno.h>
#include <fcntl.h>

struct watch {
    const struct options *options;
    struct watched_child watched_child;
    struct watcher watcher;

    /* Unlike other output it is written as it comes, to outlast a job that takes memviz with it. */
    struct output log;
    const char *log_name;
    struct buffer lines;
};

static struct error *open_log(struct watch *watch)
{
    const struct options *options = watch->options;
    watch->log.file = options->watched_command ? stderr : stdout;
    watch->log_name = options->watched_command ? "standard error" : "standard output";
    if (!options->output)
        return NULL;

    watch->log_name = options->output;
    watch->log.file = fopen(options->output, "w");
    if (!watch->log.file)
        return error_advise(error_from_errno("write", errno), "choose another place");
    fcntl(fileno(watch->log.file), F_SETFD, FD_CLOEXEC);
    return NULL;
}

/** In one write, so that the lines of several ranks do not mix. */
static struct error *write_lines(struct watch *watch)
{
    struct slice text;
    TRY(buffer_finish(&watch->lines, &text));
    buffer_truncate(&watch->lines, 0);
    output_add(&watch->log, text);

    return error_in_key(output_finish(&watch->log), watch->log_name);
}

/** Ticks keep to the beat of the first, however long each takes. */
static struct error *tick_to_the_end(struct watch *watch)
{
    double interval = watch->options->watch.interval, start = monotonic_seconds();
    for (double seconds = 0; !watch->watched_child.is_over; seconds = monotonic_seconds() - start) {
        bool is_alive;
        TRY(watcher_tick(&watch->watcher, seconds, &is_alive));
        if (!is_alive && !watch->watched_child.child)
            return NULL;

        if (is_alive) {
            (watch->options->format == FORMAT_JSON ? add_tick_json : add_tick_text)(
                &watch->lines, &watch->watcher, unix_seconds());
            TRY(write_lines(watch));
        }
        uint64_t beats = (uint64_t)((monotonic_seconds() - start) / interval);
        watched_child_wait(&watch->watched_child, start + (double)(beats + 1) * interval);
    }
    return NULL;
}

static struct error *watch_and_sum_up(struct watch *watch)
{
    TRY(tick_to_the_end(watch));
    if (!watch->watched_child.child && !watch->watcher.tick_count)
        return error_advise(error_create(ERROR_USAGE, "no running process has the pid %ld",
                                         (long)watch->watcher.tree.root),
                            "find the job's with pgrep -af python");

    (watch->options->format == FORMAT_JSON ? add_summary_json : add_summary_text)(
        &watch->lines, &watch->watcher,
        watch->watched_child.child ? &watch->watched_child.wait_status : NULL);
    return write_lines(watch);
}

/** Without a watcher it only finds out whether the file can be written. */
static enum status plot(const struct options *options, const struct watcher *watcher)
{
    if (!options->watch.plot)
        return STATUS_DONE;

    struct destination destination;
    struct error *err =
        destination_open(&destination, &(struct options){.output = options->watch.plot});
    if (err)
        return print_failure(destination.name, err);

    err = watcher ? write_watch_plot(&destination.out, watcher) : NULL;
    if (watcher && !err)
        err = destination_commit(&destination);
    destination_abandon(&destination);
    return print_failure(destination.name, err);
}

static enum status keep_watch(struct watch *watch)
{
    char *const *command = watch->options->watched_command;
    watch->watcher.tree.has_orphans = command && !watch->watcher.tree.is_alone;
    if (watch->watcher.tree.has_orphans)
        adopt_orphans();
    if (print_failure(command ? command[0] : NULL,
                      watched_child_begin(&watch->watched_child, command)))
        return STATUS_FAILED;

    watch->watcher.tree.root = command ? watch->watched_child.child : watch->options->watched_pid;
    enum status status = print_failure(NULL, watch_and_sum_up(watch));
    while (command && !watch->watched_child.is_over)
        watched_child_wait(&watch->watched_child, monotonic_seconds() + 60);

    if ((command || watch->watcher.tick_count) && plot(watch->options, &watch->watcher))
        status = STATUS_FAILED;
    return command ? (enum status)exit_status_of(watch->watched_child.wait_status) : status;
}

enum status run_watch(struct options *options)
{
    struct watch watch = {options,
                          .watcher = {&options->watch, .tree.is_alone = options->watch.is_alone}};
    if (plot(options, NULL))
        return STATUS_FAILED;

    struct error *err = open_log(&watch);
    if (err)
        return print_failure(watch.log_name, err);

    enum status status = keep_watch(&watch);
    if (options->output)
        fclose(watch.log.file);
    buffer_deinit(&watch.lines);
    watcher_deinit(&watch.watcher);
    return status;
}
