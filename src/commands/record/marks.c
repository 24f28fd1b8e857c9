#include "commands/record/marks.h"

#include "base/clock.h"

#include <dirent.h>
#include <signal.h>
#include <sys/utsname.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum {
    SECONDS_TO_BEGIN = 3,
    SECONDS_TO_FINISH = 120,
    PAUSE_NANOSECONDS = 50 * 1000 * 1000,
};

struct process_count {
    size_t all, reached;
};

/** The pid in a name such as "4242@node7", or 0 if the process is on another host. */
static pid_t local_pid_in(const char *name)
{
    struct utsname system;
    struct integer pid;
    struct slice host = slice_of(name);
    if (!integer_parse(slice_split(&host, '@'), &pid) || pid.bits > INT32_MAX)
        return 0;
    return uname(&system) >= 0 && slice_is(host, system.nodename) ? (pid_t)pid.bits : 0;
}

/** Sends a signal to the processes that have a file in `state`. Signal 0 only counts them. */
static struct process_count signal_processes(const struct hook_folder *folder, const char *state,
                                             int number)
{
    struct process_count count = {0};
    DIR *directory = opendir(hook_path_of(folder, state).text);
    if (!directory)
        return count;

    for (const struct dirent *entry; (entry = readdir(directory));) {
        pid_t pid = local_pid_in(entry->d_name);
        count.all += entry->d_name[0] != '.';
        count.reached += pid && kill(pid, number) == 0;
    }
    closedir(directory);
    return count;
}

static bool has_mark(const struct hook_folder *folder, const char *name)
{
    return access(hook_path_of(folder, name).text, F_OK) == 0;
}

struct marks read_marks(const struct hook_folder *folder)
{
    struct process_count unfinished = signal_processes(folder, "running", 0);
    return (struct marks){.has_python = has_mark(folder, "python"),
                          .has_torch = has_mark(folder, "torch"),
                          .has_own_recording = has_mark(folder, "own-recording"),
                          .has_fault = has_mark(folder, "fault"),
                          .running_count = unfinished.reached,
                          .lost_count = unfinished.all - unfinished.reached};
}

void request_dumps(const struct hook_folder *folder)
{
    signal_processes(folder, "running", SIGURG);
}

static bool may_dump_soon(const struct hook_folder *folder, double seconds_waited)
{
    /* An orphan that has ended takes signals until it is reaped. */
    while (waitpid(-1, NULL, WNOHANG) > 0)
        continue;

    const char *state = seconds_waited < SECONDS_TO_BEGIN ? "running" : "writing";
    return seconds_waited < SECONDS_TO_FINISH && signal_processes(folder, state, 0).reached;
}

void wait_for_last_dumps(const struct hook_folder *folder)
{
    double start = monotonic_seconds();
    while (may_dump_soon(folder, monotonic_seconds() - start))
        nanosleep(&(struct timespec){.tv_nsec = PAUSE_NANOSECONDS}, NULL);
}
