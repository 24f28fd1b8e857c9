/* fuzz_replay TARGET < INPUT runs every command of a target, and lists their exit statuses last. */
#include "targets.h"

#include <stdio.h>

int main(int argc, char **argv)
{
    static char input[1 << 20];
    const struct target *target = argc == 2 ? find_target(argv[1]) : NULL;
    size_t length = target ? fread(input, 1, sizeof(input), stdin) : 0;
    if (!target || !feof(stdin)) {
        fputs("usage: fuzz_replay TARGET < INPUT, of under 1 MiB\n", stderr);
        return 2;
    }

    char statuses[64] = "";
    for (size_t i = 0; i < target_command_count(target) && i + 1 < sizeof(statuses); i++) {
        int status = target_run(target, i, (struct slice){input, length});
        statuses[i] = "-012"[status + 1];
    }
    fprintf(stderr, "%s\n", statuses);
    return 0;
}
