/* Opens the files that a command line names. "-" is standard input. */
#pragma once

#include "base/error.h"

MUST_CHECK struct error *input_open(const char *path, int *ret);
void input_close(int fd);

/** How messages name the file. */
const char *input_name(const char *path);
