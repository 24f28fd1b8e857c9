/* One terminal's description, for a machine that has none. browse tries it after TERM. */
#include "static/tables.h"

#include <stdlib.h>
#include <string.h>

int __real_setupterm(const char *name, int fd, int *status);

int __wrap_setupterm(const char *name, int fd, int *status)
{
    int result = __real_setupterm(name, fd, status);
    if (result == 0 || !name || strcmp(name, CARRIED_TERMINAL) != 0)
        return result;
    if (setenv("TERMINFO", CARRIED_TERMINFO, 1) != 0)
        return result;
    return __real_setupterm(name, fd, status);
}
