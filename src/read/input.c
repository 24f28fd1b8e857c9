#include "read/input.h"
#include "model/job_file.h"
#include "read/bytes/unpack.h"
#include "read/file_list.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

struct error *input_open(const char *path, int *ret)
{
    *ret = is_standard_input(path) ? STDIN_FILENO : open(path, O_RDONLY | O_CLOEXEC);
    if (*ret >= 0)
        return NULL;

    int number = errno;
    return error_advise(error_from_errno("open", number), "check the file's %s",
                        number == EACCES ? "permissions" : "name");
}

void input_close(const int *fd)
{
    if (*fd > STDIN_FILENO)
        close(*fd);
}

static struct error *begin(struct begun_input *input, const struct read_options *options)
{
    TRY(input_open(input->path, &input->fd));
    TRY(source_create(input->fd, options->max_input, &input->source));
    input->source->progress = options->progress;
    return unpack_compressed(&input->source);
}

struct begun_input input_begin(const char *path, const struct read_options *options)
{
    struct begun_input input = {.path = path};
    input.failure = begin(&input, options);
    return input;
}

void begun_input_deinit(struct begun_input *input)
{
    source_destroy_at(&input->source);
    input_close(&input->fd);
    error_destroy(input->failure);
}

struct error *begun_inputs_keep(struct begun_inputs *inputs, struct begun_input *input)
{
    struct stat status;
    if (!is_standard_input(input->path) &&
        (input->fd < 0 || (fstat(input->fd, &status) == 0 && S_ISREG(status.st_mode))))
        return NULL;

    TRY(VEC_PUSH(&inputs->list, *input));
    *input = (struct begun_input){0};
    return NULL;
}

struct begun_input input_resume(const char *path, const struct read_options *options)
{
    for (size_t i = 0; options->begun && i < options->begun->list.count; i++) {
        struct begun_input *kept = &options->begun->list.items[i];
        if (strcmp(kept->path, path) != 0 || atomic_flag_test_and_set(&kept->is_taken))
            continue;

        struct begun_input input = {path, kept->fd, kept->source, .failure = kept->failure};
        kept->fd = -1;
        kept->source = NULL;
        kept->failure = NULL;
        return input;
    }
    return input_begin(path, options);
}

void begun_inputs_deinit(struct begun_inputs *inputs)
{
    for (size_t i = 0; i < inputs->list.count; i++)
        begun_input_deinit(&inputs->list.items[i]);
    VEC_DEINIT(&inputs->list);
}

struct error *input_read_snapshot(const char *path, const struct read_options *options,
                                  struct snapshot *snapshot, struct warnings *warnings)
{
    TRY(snapshot_init(snapshot));
    CLEANUP(begun_input_deinit) struct begun_input input = input_resume(path, options);
    TRY(take_failure(&input));
    TRY(read_snapshot_from(&input.source, options, snapshot, warnings));

    /* The recorder's key comes after the log, and so is skipped with it. */
    struct slice reason = reason_in_name(path);
    if (options->depth >= READ_HISTORY || !reason.length)
        return NULL;
    return intern(&snapshot->stacks.strings, reason, &snapshot->recording.reason);
}

struct error *check_is_not_output(const char *output, const char *path)
{
    struct stat in, out;
    if (!path || !output || stat(output, &out) != 0 || !S_ISREG(out.st_mode))
        return NULL;

    int status = is_standard_input(path) ? fstat(STDIN_FILENO, &in) : stat(path, &in);
    if (status != 0 || in.st_dev != out.st_dev || in.st_ino != out.st_ino)
        return NULL;
    return error_advise(error_create(ERROR_USAGE, "the output would replace the input"),
                        "choose another name");
}
