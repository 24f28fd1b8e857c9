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
    LAST_CODE_POINT = 0x10FFFF,
    LONGEST_SEQUENCE = 3,
    MOST_TABLES_OF_ENCODING = 300, /* Other names for UTF-8 need more. */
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

enum conversion {
    CONVERTED,
    INCOMPLETE,
    ONLY_SHIFTS, /* It changes the meaning of later bytes. */
};

/** `ret` is NO_CHARACTER for what is no character, several, or one that a table cannot hold. */
static enum conversion convert(iconv_t converter, char *bytes, size_t length, uint16_t *ret)
{
    wchar_t characters[2] = {0};
    char *out = (char *)characters;
    size_t out_left = sizeof characters;

    *ret = NO_CHARACTER;
    iconv(converter, NULL, NULL, NULL, NULL);
    if (iconv(converter, &bytes, &length, &out, &out_left) == (size_t)-1)
        return errno == EINVAL ? INCOMPLETE : CONVERTED;

    /* Some converters hold a letter back, in case an accent follows. */
    iconv(converter, NULL, NULL, &out, &out_left);
    if (out_left == sizeof characters[0] && characters[0] < NO_CHARACTER)
        *ret = (uint16_t)characters[0];
    return out_left == sizeof characters ? ONLY_SHIFTS : CONVERTED;
}

struct table_builder {
    uint16_t tables[MOST_TABLES][BYTE_VALUES];
    size_t count;
    iconv_t converter;
    size_t made_for_encoding;
    char bytes[LONGEST_SEQUENCE];
};

/** Equal tables are kept once. */
static size_t keep_table(struct table_builder *builder, const uint16_t *table)
{
    size_t same = 0;
    require(builder->count < MOST_TABLES, "hold so many encodings");
    memcpy(builder->tables[builder->count], table, sizeof builder->tables[0]);
    while (memcmp(builder->tables[same], table, sizeof builder->tables[0]) != 0)
        same++;
    builder->count += same == builder->count;
    return same;
}

/** The table for the byte after the first `length`. False if the encoding cannot have tables. */
static bool make_table(struct table_builder *builder, size_t length, size_t *ret)
{
    uint16_t table[BYTE_VALUES];
    for (int byte = 0; byte < BYTE_VALUES; byte++) {
        builder->bytes[length] = (char)byte;
        enum conversion result =
            convert(builder->converter, builder->bytes, length + 1, &table[byte]);
        if (result == ONLY_SHIFTS || (result == INCOMPLETE && !length && byte < 0x80))
            return false;
        if (result != INCOMPLETE || length + 1 == LONGEST_SEQUENCE)
            continue;

        size_t next;
        if (!make_table(builder, length + 1, &next))
            return false;
        table[byte] = (uint16_t)(FIRST_TABLE + next);
    }

    size_t count = builder->count;
    *ret = keep_table(builder, table);
    builder->made_for_encoding += builder->count - count;
    return builder->made_for_encoding <= MOST_TABLES_OF_ENCODING;
}

static bool add_encoding(struct table_builder *builder, const char *name, size_t *ret)
{
    size_t count = builder->count;
    builder->converter = iconv_open("WCHAR_T", name);
    builder->made_for_encoding = 0;
    if ((intptr_t)builder->converter == -1)
        return false;

    bool is_added = make_table(builder, 0, ret);
    iconv_close(builder->converter);
    builder->count = is_added ? builder->count : count;
    return is_added;
}

static void print_tables(const struct table_builder *builder)
{
    puts("const uint16_t BYTE_TABLES[][BYTE_VALUES] = {");
    for (size_t i = 0; i < builder->count; i++) {
        printf("{");
        for (int byte = 0; byte < BYTE_VALUES; byte++)
            printf("%d,", builder->tables[i][byte]);
        puts("},");
    }
    puts("};");
}

static void print_encodings(void)
{
    static struct table_builder builder;
    size_t name_count = 0, table;
    FILE *names = popen("iconv --list", "r");
    require(names, "run iconv");

    puts("const struct byte_encoding BYTE_ENCODINGS[] = {");
    for (char name[LONGEST_LINE]; fgets(name, sizeof name, names);) {
        name[strcspn(name, "/\n")] = '\0';
        if (add_encoding(&builder, name, &table)) {
            printf("{\"%s\", %zu},\n", name, table);
            name_count++;
        }
    }
    require(pclose(names) == 0 && name_count, "list the encodings of iconv");
    printf("};\nconst size_t BYTE_ENCODING_COUNT = %zu;\n", name_count);
    print_tables(&builder);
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
