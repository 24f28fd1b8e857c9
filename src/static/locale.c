/* A UTF-8 locale for ncurses. glibc reads its own from files that many machines lack. */
#include "static/tables.h"

#include <errno.h>
#include <langinfo.h>
#include <stdio.h>
#include <utf8proc.h>
#include <wchar.h>

enum {
    FIRST_BEYOND_ASCII = 0x80
};

char *__real_nl_langinfo(nl_item item);

char *__wrap_setlocale(int category, const char *name)
{
    (void)category;
    (void)name;
    return "C.UTF-8";
}

char *__wrap_nl_langinfo(nl_item item)
{
    return item == CODESET ? "UTF-8" : __real_nl_langinfo(item);
}

int __wrap_wcwidth(wchar_t character)
{
    size_t low = 0, high = WIDTH_RANGE_COUNT;
    while (high - low > 1) {
        size_t middle = low + (high - low) / 2;
        if (WIDTH_RANGES[middle].first <= (uint32_t)character)
            low = middle;
        else
            high = middle;
    }
    return WIDTH_RANGES[low].width;
}

int __wrap_iswprint(wint_t character)
{
    return character && __wrap_wcwidth((wchar_t)character) >= 0;
}

wint_t __wrap_btowc(int byte)
{
    return byte >= 0 && byte < FIRST_BEYOND_ASCII ? (wint_t)byte : WEOF;
}

int __wrap_wctob(wint_t character)
{
    return character < FIRST_BEYOND_ASCII ? (int)character : EOF;
}

size_t __wrap_wcrtomb(char *bytes, wchar_t character, mbstate_t *state)
{
    (void)state;
    if (!bytes)
        return 1;
    if (utf8proc_codepoint_valid(character))
        return (size_t)utf8proc_encode_char(character, (uint8_t *)bytes);

    errno = EILSEQ;
    return (size_t)-1;
}

int __wrap_mbtowc(wchar_t *ret, const char *bytes, size_t length)
{
    if (!bytes)
        return 0;

    int32_t code_point;
    int taken =
        (int)utf8proc_iterate((const uint8_t *)bytes, (utf8proc_ssize_t)length, &code_point);
    if (taken <= 0) {
        errno = EILSEQ;
        return -1;
    }
    if (ret)
        *ret = code_point;
    return code_point ? taken : 0;
}

int __wrap_mblen(const char *bytes, size_t length)
{
    return __wrap_mbtowc(NULL, bytes, length);
}

/** It keeps no state: when a character is incomplete, ncurses passes all of its bytes again. */
size_t __wrap_mbrtowc(wchar_t *ret, const char *bytes, size_t length, mbstate_t *state)
{
    (void)state;
    int taken = __wrap_mbtowc(ret, bytes, length);
    if (taken >= 0)
        return (size_t)taken;

    bool is_incomplete = !length || length < (size_t)utf8proc_utf8class[(uint8_t)bytes[0]];
    return is_incomplete ? (size_t)-2 : (size_t)-1;
}
