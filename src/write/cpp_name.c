#include "write/cpp_name.h"

#define ANONYMOUS "(anonymous namespace)::"

enum {
    LONGEST_KEPT_ARGUMENTS = 32
};

/** The length of "operator<<" or the like, whose brackets match nothing. 0 for other text. */
static size_t operator_length(struct slice text)
{
    if (!slice_starts_with(text, "operator"))
        return 0;

    size_t length = strlen("operator");
    if (slice_starts_with(text, "operator()"))
        return length + 2;
    if (slice_starts_with(text, "operator "))
        return length + 1;
    while (length < text.length && text.data[length] && strchr("<>=-", text.data[length]))
        length++;
    return length;
}

/** The length of the bracketed run that `text` begins with. */
static size_t bracketed_length(struct slice text)
{
    size_t depth = 0;
    for (size_t at = 0; at < text.length; at++) {
        size_t skipped = text.data[at] == 'o' ? operator_length(slice_from(text, at)) : 0;
        if (skipped)
            at += skipped - 1;
        else if (text.data[at] == '<' || text.data[at] == '(')
            depth++;
        else if ((text.data[at] == '>' || text.data[at] == ')') && --depth == 0)
            return at + 1;
    }
    return text.length;
}

/** The length of a qualifier or suffix that may follow parameters. 0 for other text. */
static size_t suffix_length(struct slice text)
{
    static const char *const QUALIFIERS[] = {" const", " volatile", " &&", " &", " noexcept"};
    for (size_t i = 0; i < COUNT_OF(QUALIFIERS); i++) {
        if (slice_starts_with(text, QUALIFIERS[i]))
            return strlen(QUALIFIERS[i]);
    }
    return slice_starts_with(text, " [") ? text.length : 0;
}

void shorten_cpp_name(struct buffer *out, struct slice name)
{
    size_t start = out->bytes.count;
    while (name.length) {
        size_t length;
        if (slice_starts_with(name, ANONYMOUS)) {
            length = strlen(ANONYMOUS);
        } else if ((length = operator_length(name))) {
            buffer_add(out, slice_until(name, length));
        } else if (name.data[0] == '(' || name.data[0] == '<') {
            length = bracketed_length(name);
            if (name.data[0] == '<' && length <= LONGEST_KEPT_ARGUMENTS)
                buffer_add(out, slice_until(name, length));
        } else if (!(length = suffix_length(name))) {
            length = 1;
            if (name.data[0] == ' ' && name.length > 1 && name.data[1] != '<')
                buffer_truncate(out, start); /* That was the return type. */
            else
                buffer_add_byte(out, name.data[0]);
        }
        name = slice_from(name, length);
    }
}

/** Where the last "::" outside template arguments ends, or 0. */
static size_t last_scope_end(struct slice name)
{
    size_t depth = 0;
    for (size_t at = name.length; at > 1; at--) {
        char c = name.data[at - 1];
        if (c == '>')
            depth++;
        else if (c == '<' && depth)
            depth--;
        else if (!depth && c == ':' && name.data[at - 2] == ':')
            return at;
    }
    return 0;
}

struct slice cpp_core(struct slice short_name)
{
    static const char *const GENERIC[] = {"call", "apply", "redispatch", "operator()", "run",
                                          "meta", "impl",  "_M_invoke",  NULL};
    size_t start = last_scope_end(short_name);
    if (start && slice_any(slice_is, slice_from(short_name, start), GENERIC))
        start = last_scope_end(slice_until(short_name, start - 2));
    return slice_from(short_name, start);
}

bool names_operator(struct slice short_name)
{
    return slice_ends_with(short_name, "::call") || slice_ends_with(short_name, "::apply");
}

struct slice cpp_operator_name(struct slice short_name)
{
    struct slice core = cpp_core(short_name);
    return slice_until(core, last_scope_end(core) - MIN(last_scope_end(core), strlen("::")));
}
