#include "support.h"

#include "read/bytes/sniff.h"

Test(sniff, formats_are_told_apart_by_content)
{
    const struct {
        struct slice start;
        enum content content;
    } cases[] = {
        {BYTES("\x80\x04\x95"), CONTENT_PICKLE},
        {BYTES("(dp0\n"), CONTENT_PICKLE},
        {BYTES("]q\0("), CONTENT_PICKLE},
        {BYTES("\xEF\xBB\xBF\r\n [ {"), CONTENT_JSON},
        {BYTES("{\"version\": 2\n, \"segments\": []}"), CONTENT_JSON},
        {BYTES("\202\250segments"), CONTENT_MSGPACK},
        {BYTES("\334\0\40\205"), CONTENT_MSGPACK},
        {BYTES("\n<!DOCTYPE html>"), CONTENT_HTML},
        {BYTES("\x50\x2A\x4D\x18"), CONTENT_ZSTD},
        {BYTES(" \n"), CONTENT_EMPTY},
        {BYTES("PK\3\4....archive/data.pkl"), CONTENT_CHECKPOINT},
        {BYTES("\x80\1\0\0\0\0\0\0{\"weight\""), CONTENT_CHECKPOINT},
        {BYTES("PK\3\4....snapshot.pickle"), CONTENT_ARCHIVE},
        {BYTES("\xFF\xFE{\0"), CONTENT_UTF16},
        {BYTES("{\0\"\0"), CONTENT_UTF16},
        {BYTES("[unknown];main 3\n"), CONTENT_FOLDED},
        {BYTES("<module>;main 3\n"), CONTENT_FOLDED},
        {BYTES("\x89PNG\r\n"), CONTENT_UNKNOWN},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        cr_expect_eq(sniff(cases[i].start), cases[i].content, "case %zu", i);
}
