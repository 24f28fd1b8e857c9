#include "read/input.h"
#include "model/job_file.h"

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

struct error *input_read_snapshot(const char *path, const struct read_options *options,
                                  struct snapshot *snapshot, struct warnings *warnings)
{
    CLEANUP(input_close) int fd = -1;
    TRY(snapshot_init(snapshot));
    TRY(input_open(path, &fd));
    return read_snapshot(fd, options, snapshot, warnings);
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
