#include "cli/destination.h"

#include "read/input.h"

#include <errno.h>
#include <limits.h>
#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

/* Static, for the signal handler. */
static char temporary_path[PATH_MAX];
static volatile sig_atomic_t has_temporary;

static void remove_temporary(void)
{
    if (has_temporary)
        unlink(temporary_path);
    has_temporary = 0;
}

static void clean_up_and_die(int number)
{
    remove_temporary();
    signal(number, SIG_DFL);
    raise(number);
}

static void catch_fatal_signals(void)
{
    static const int SIGNALS[] = {SIGHUP,  SIGINT,  SIGQUIT, SIGPIPE, SIGTERM,
                                  SIGALRM, SIGUSR1, SIGUSR2, SIGXCPU};
    for (size_t i = 0; i < COUNT_OF(SIGNALS); i++) {
        if (signal(SIGNALS[i], clean_up_and_die) == SIG_IGN)
            signal(SIGNALS[i], SIG_IGN);
    }
}

static struct error *cannot_write(int number)
{
    return error_advise(error_from_errno("write", number),
                        number == ENOENT ? "create its directory first" : "choose another place");
}

static bool is_same_file(const struct stat *a, const struct stat *b)
{
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

static struct error *check_inputs(const struct options *options)
{
    for (size_t i = 0; i < options->files.count; i++)
        TRY(check_is_not_output(options->output, options->files.items[i]));
    for (size_t i = 0; i < options->rule_files.count; i++)
        TRY(check_is_not_output(options->output, options->rule_files.items[i]));
    return check_is_not_output(options->output, options->budget_file);
}

static mode_t default_mode(void)
{
    mode_t mask = umask(0);
    umask(mask);
    return 0666 & ~mask;
}

/** Makes the file beside `final_path`, as a rename cannot cross file systems. */
static struct error *create_temporary(struct destination *destination, mode_t mode)
{
    const char *path = destination->final_path;
    if (snprintf(temporary_path, sizeof(temporary_path), "%.*s.memviz-XXXXXX",
                 (int)directory_length(slice_of(path)), path) >= (int)sizeof(temporary_path))
        return cannot_write(ENAMETOOLONG);

    catch_fatal_signals();
    int fd = mkstemp(temporary_path);
    if (fd < 0)
        return cannot_write(errno);
    has_temporary = 1;

    /* Some file systems have no modes, which is no reason to fail. */
    (void)fchmod(fd, mode);
    destination->out.file = fdopen(fd, "w");
    if (destination->out.file)
        return NULL;
    close(fd);
    return error_no_memory();
}

/** Follows symbolic links, even to a file that is yet to be made. stat() has ruled out a loop. */
static char *resolve_links(const char *path)
{
    char target[PATH_MAX], joined[2 * PATH_MAX];
    ssize_t length = readlink(path, target, sizeof(target));
    if (length <= 0)
        return strdup(path);

    snprintf(joined, sizeof(joined), "%.*s%.*s",
             target[0] == '/' ? 0 : (int)directory_length(slice_of(path)), path, (int)length,
             target);
    return resolve_links(joined);
}

/** `existing` is NULL for a new file. A symbolic link stays, and its target is replaced. */
static struct error *open_regular(struct destination *destination, const char *path,
                                  const struct stat *existing)
{
    if (existing && access(path, W_OK) != 0)
        return cannot_write(errno);

    destination->final_path = resolve_links(path);
    if (!destination->final_path)
        return error_no_memory();

    struct error *err =
        create_temporary(destination, existing ? existing->st_mode & 0777 : default_mode());
    if (err)
        destination_abandon(destination);
    return err;
}

struct error *destination_open(struct destination *destination, const struct options *options)
{
    const char *path = options->output;
    *destination =
        (struct destination){.out.file = stdout, .name = path ? path : "standard output"};
    if (!path)
        return NULL;
    if (!path[0])
        return error_advise(error_create(ERROR_USAGE, "the output's name is empty"),
                            "give -o a file");

    struct stat existing, standard_output;
    if (stat(path, &existing) != 0)
        return errno == ENOENT ? open_regular(destination, path, NULL) : cannot_write(errno);
    if (fstat(STDOUT_FILENO, &standard_output) == 0 && is_same_file(&existing, &standard_output))
        return NULL;

    if (!S_ISREG(existing.st_mode)) {
        destination->out.file = fopen(path, "w");
        return destination->out.file ? NULL : cannot_write(errno);
    }
    TRY(check_inputs(options));
    return open_regular(destination, path, &existing);
}

static bool close_file(struct destination *destination)
{
    FILE *file = destination->out.file;
    destination->out.file = NULL;
    return !file || file == stdout || fclose(file) == 0;
}

struct error *destination_commit(struct destination *destination)
{
    struct error *err = output_finish(&destination->out);
    if (!close_file(destination) && !err)
        err = cannot_write(errno);

    if (!err && destination->final_path) {
        if (rename(temporary_path, destination->final_path) == 0)
            has_temporary = 0;
        else
            err = cannot_write(errno);
    }
    destination_abandon(destination);
    return err;
}

void destination_abandon(struct destination *destination)
{
    close_file(destination);
    remove_temporary();
    free(destination->final_path);
    destination->final_path = NULL;
}

static const char *hint_for(enum format guessed)
{
    if (guessed == FORMAT_TREE)
        return "for the flame graph itself, add -o FILE.svg";
    return guessed == FORMAT_MARKDOWN ? "for the page with its pictures, add -o FILE.html"
                                      : "for the full picture, add -o FILE.svg";
}

enum status finish_output(const struct options *options, struct destination *destination,
                          const char *file, struct error *err)
{
    if (err) {
        destination_abandon(destination);
        return print_failure(file, err);
    }

    enum status status = print_failure(destination->name, destination_commit(destination));
    if (status == STATUS_DONE && options->is_format_guessed)
        print_hint(options, hint_for(options->format));
    return status;
}
