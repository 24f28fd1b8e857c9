/* Writes the tables of src/static/tables.h as C, from this machine's glibc and terminfo. */
#include "static/tables.h"

#include <errno.h>
#include <iconv.h>
#include <locale.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>

enum {
    BYTE_VALUES = 256,
    LAST_CODE_POINT = 0x10FFFF,
    MOST_TABLES = 1024,
    LONGEST_LINE = 4096
};

static void require(bool condition, const char *what)
{
    if (condition)
        return;
    fprintf(stderr, "static_tables: cannot %s\n", what);
    exit(EXIT_FAILURE);
}

static void print_widths(void)
{
    require(setlocale(LC_CTYPE, "C.UTF-8"), "load the locale C.UTF-8");

    size_t count = 0;
    puts("const struct width_range WIDTH_RANGES[] = {");
    for (wchar_t character = 0; character <= LAST_CODE_POINT + 1; character++) {
        if (character == 0 || wcwidth(character) != wcwidth(character - 1)) {
            printf("{%d, %d},\n", (int)character, wcwidth(character));
            count++;
        }
    }
    printf("};\nconst size_t WIDTH_RANGE_COUNT = %zu;\n", count);
}

/** Returns false if the byte is only a part of a character, or is several. */
static bool convert_byte(iconv_t converter, char byte, uint16_t *ret)
{
    wchar_t character = NO_CHARACTER;
    char *in = &byte, *out = (char *)&character;
    size_t in_left = 1, out_left = sizeof character;

    *ret = NO_CHARACTER;
    if (iconv(converter, &in, &in_left, &out, &out_left) == (size_t)-1)
        return errno == EILSEQ;

    /* Some converters hold a letter back, in case an accent follows. */
    if (iconv(converter, NULL, NULL, &out, &out_left) == (size_t)-1)
        return false;
    *ret = (uint16_t)character;
    return character < NO_CHARACTER;
}

static bool find_code_points(const char *encoding, uint16_t *ret)
{
    iconv_t converter = iconv_open("WCHAR_T", encoding);
    if ((intptr_t)converter == -1)
        return false;

    bool has_single_bytes = true;
    for (int byte = 0; byte < BYTE_VALUES && has_single_bytes; byte++)
        has_single_bytes = convert_byte(converter, (char)byte, &ret[byte]);
    iconv_close(converter);
    return has_single_bytes;
}

static void print_code_points(uint16_t tables[][BYTE_VALUES], size_t count)
{
    printf("static const uint16_t CODE_POINTS[%zu][%d] = {\n", count, BYTE_VALUES);
    for (size_t i = 0; i < count; i++) {
        printf("{");
        for (int byte = 0; byte < BYTE_VALUES; byte++)
            printf("%d,", tables[i][byte]);
        puts("},");
    }
    puts("};");
}

/** Names for the same encoding share a table. */
static void print_encodings(void)
{
    static uint16_t tables[MOST_TABLES][BYTE_VALUES];
    size_t table_count = 0, name_count = 0;
    FILE *names = popen("iconv --list", "r");
    require(names, "run iconv");

    puts("#define ALL_ENCODINGS \\");
    for (char name[LONGEST_LINE]; fgets(name, sizeof name, names);) {
        name[strcspn(name, "/\n")] = '\0';
        require(table_count < MOST_TABLES, "hold so many encodings");
        if (!find_code_points(name, tables[table_count]))
            continue;

        size_t same = 0;
        while (memcmp(tables[same], tables[table_count], sizeof tables[same]) != 0)
            same++;
        table_count += same == table_count;
        printf("{\"%s\", CODE_POINTS[%zu]}, \\\n", name, same);
        name_count++;
    }
    require(pclose(names) == 0 && name_count, "list the encodings of iconv");

    puts("");
    print_code_points(tables, table_count);
    puts("const struct byte_encoding BYTE_ENCODINGS[] = {ALL_ENCODINGS};");
    printf("const size_t BYTE_ENCODING_COUNT = %zu;\n", name_count);
}

static void print_terminfo(void)
{
    char line[LONGEST_LINE];
    FILE *description = popen("infocmp -0 -q -Q2 " CARRIED_TERMINAL, "r");
    require(description, "run infocmp");

    bool is_whole = fgets(line, sizeof line, description) && strchr(line, '\n');
    require(pclose(description) == 0 && is_whole, "describe the terminal " CARRIED_TERMINAL);
    printf("const char CARRIED_TERMINFO[] = \"%.*s\";\n", (int)strcspn(line, "\n"), line);
}

int main(int argc, char **argv)
{
    require(argc == 2 && freopen(argv[1], "w", stdout), "open the file that is the one argument");

    puts("#include \"static/tables.h\"");
    print_widths();
    print_encodings();
    print_terminfo();
    require(!ferror(stdout) && fclose(stdout) == 0, "write the tables");
    return EXIT_SUCCESS;
}
