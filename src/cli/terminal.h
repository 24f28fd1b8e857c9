/* What depends on whether a person is watching. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

enum {
    USUAL_TABLE_COLUMNS = 80,
    USUAL_PICTURE_COLUMNS = 100,
};

/** COLUMNS, else the terminal's width, else `usual`. */
size_t terminal_columns(FILE *file, size_t usual);
bool terminal_takes_color(FILE *file);

/** Shows on standard error, which must be a terminal, how far a long read has come. */
void progress_show(uint64_t done, uint64_t size);
void progress_show_files(size_t done, size_t count);
/** Erases that line. */
void progress_end(void);
