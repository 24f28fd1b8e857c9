/* The floor of the benchmark: it reads a pickle, and only steps over each opcode. */
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum {
    WINDOW = 128 * 1024,
    LONGEST_OPCODE = 5,
};

/** The bytes that an opcode of protocol 4 takes, with its operand and its payload. */
static size_t opcode_length(const uint8_t *at)
{
    uint32_t length;
    switch (*at) {
    case 'h':
    case 'K':
    case 'q':
    case 0x80:
        return 2;
    case 'M':
        return 3;
    case 'j':
    case 'J':
    case 'r':
        return 5;
    case 'G':
    case 0x95:
        return 9;
    case 0x8A:
    case 0x8C:
        return 2U + at[1];
    case 'X':
        memcpy(&length, at + 1, sizeof(length));
        return 5U + (size_t)length;
    default:
        return 1;
    }
}

int main(int count, char **words)
{
    static uint8_t window[WINDOW + LONGEST_OPCODE];
    int fd = count == 2 ? open(words[1], O_RDONLY) : -1;
    size_t opcodes = 0;

    ssize_t length;
    for (off_t offset = 0; (length = pread(fd, window, WINDOW, offset)) > 0;) {
        size_t at = 0, end = length == WINDOW ? WINDOW - LONGEST_OPCODE : (size_t)length;
        for (; at < end; at += opcode_length(window + at), opcodes++) {
            if (window[at] == '.')
                return printf("%zu opcodes\n", opcodes) < 0;
        }
        offset += (off_t)at;
    }
    return 1;
}
