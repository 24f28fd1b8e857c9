#include "commands/shell_word.h"

void add_path_for_shell(struct buffer *out, const char *path)
{
    static const char PLAIN[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=.,/:@%";
    const char *word = strcmp(path, "-") == 0 ? "FILE" : path;
    const char *quote = word[strspn(word, PLAIN)] ? "'" : "";
    buffer_format(out, "%s%s", quote, word[0] == '-' ? "./" : "");
    for (; *word; word++) {
        if (*word == '\'')
            buffer_add_text(out, "'\\''");
        else
            buffer_add_byte(out, *word);
    }
    buffer_add_text(out, quote);
}
