#include "read/input.h"
#include "model/job_file.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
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

void input_close(int fd)
{
    if (fd != STDIN_FILENO)
        close(fd);
}

struct error *input_read_snapshot(const char *path, const struct read_options *options,
                                  struct snapshot *snapshot, struct warnings *warnings)
{
    int fd;
    TRY(snapshot_init(snapshot));
    TRY(input_open(path, &fd));
    struct error *err = read_snapshot(fd, options, snapshot, warnings);
    input_close(fd);
    return err;
}
