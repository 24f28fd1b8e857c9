/* Takes the place of browse/ in a build without ncursesw. */
#include "commands/commands.h"

struct error *run_browse(struct command_context *context)
{
    (void)context;
    return error_advise(
        error_create(ERROR_USAGE, "this build has no browse, as it was made without ncursesw"),
        "install that (libncurses-dev on Debian) and build again with -DMEMVIZ_NCURSES=ON, or "
        "print the stacks with memviz memory FILE --format tree");
}
