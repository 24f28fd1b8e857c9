/* record: runs a job with a Python hook that takes its snapshots, and then prints the findings. */
#include "base/clock.h"
#include "commands/commands.h"
#include "commands/record/closing.h"
#include "commands/record/witness.h"
#include "commands/watch/watched_child.h"
#include "watch/signals.h"

#include <sys/resource.h>
#include <sys/wait.h>

/** The longest that a request for dumps waits. */
#define TICK_SECONDS 0.1

static volatile sig_atomic_t has_request;

static void note_request(int number)
{
    (void)number;
    has_request = 1;
}

static bool ask_witness(void *witness)
{
    return witness_got_signal(witness);
}

/** SIGURG goes to the recording processes themselves, as no launcher would pass it on. */
static struct error *run_job(char *const *command, const struct hook_folder *hook, int *ret)
{
    struct sigaction action = {.sa_handler = note_request, .sa_flags = SA_RESTART};
    sigemptyset(&action.sa_mask);
    sigaction(SIGURG, &action, NULL);

    CLEANUP(witness_deinit) struct witness witness = {0};
    witness_init(&witness);
    adopt_orphans();

    struct watched_child job = {.reached_group = ask_witness, .context = &witness};
    TRY(watched_child_begin(&job, command));
    while (!job.is_over) {
        watched_child_wait(&job, monotonic_seconds() + TICK_SECONDS);
        witness_check(&witness);
        if (has_request) {
            has_request = 0;
            request_dumps(hook);
        }
    }
    wait_for_last_dumps(hook);
    watched_child_end(&job);
    *ret = job.wait_status;
    return NULL;
}

/** `ret` is the command's wait status. */
static enum status record(const struct options *options, int *ret)
{
    CLEANUP(snapshot_folder_deinit) struct snapshot_folder folder = {0};
    CLEANUP(hook_folder_deinit) struct hook_folder hook = {0};
    struct error *err = snapshot_folder_init(&folder, options->record.folder);
    if (!err)
        err = hook_folder_init(&hook, folder.path, options);
    if (err)
        return print_failure(folder.path, err);

    err = run_job(options->watched_command, &hook, ret);
    if (err)
        return print_failure(options->watched_command[0], err);

    struct marks marks = read_marks(&hook);
    if (marks.running_count)
        hook_folder_abandon(&hook);
    hook_folder_deinit(&hook);

    print_closing(options, &folder, &marks);
    return STATUS_DONE;
}

/** A status of 130 would not do: a shell stops its script only if Ctrl-C killed the command. */
static void die_of(int number)
{
    /* A core dump of memviz could replace the job's. */
    setrlimit(RLIMIT_CORE, &(struct rlimit){0});
    signal(number, SIG_DFL);
    raise(number);
}

enum status run_record(const struct options *options)
{
    int wait_status = 0;
    if (record(options, &wait_status) != STATUS_DONE)
        return STATUS_FAILED;

    if (WIFSIGNALED(wait_status))
        die_of(WTERMSIG(wait_status));
    return (enum status)exit_status_of(wait_status);
}
