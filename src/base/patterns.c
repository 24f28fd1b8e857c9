#include "base/patterns.h"

#include <errno.h>
#include <regex.h>

struct pattern {
    struct pattern *next;
    const char *expression;
    regex_t regex;
};

/** The length of what must be copied whole, as a ']' in it closes nothing. */
static size_t opening_length(const char *at, bool in_brackets)
{
    if (!in_brackets) {
        size_t length = 1U + (at[1] == '^');
        return length + (at[length] == ']');
    }
    const char *end = at[1] == ':' ? strstr(at + 2, ":]") : NULL;
    return end ? (size_t)(end + 2 - at) : 1;
}

/** People who write Python expect `\d`, which POSIX would silently take for the letter. */
static void expand_digit_classes(struct buffer *out, const char *at)
{
    bool in_brackets = false;
    for (size_t length; *at; at += length) {
        bool is_digit_class = at[0] == '\\' && at[1] == 'd';
        if (at[0] == '[')
            length = opening_length(at, in_brackets);
        else
            length = is_digit_class || (at[0] == '\\' && at[1] && !in_brackets) ? 2 : 1;

        buffer_add(out, is_digit_class ? slice_of(in_brackets ? "0-9" : "[0-9]")
                                       : (struct slice){at, length});
        in_brackets = *at == '[' || (in_brackets && *at != ']');
    }
}

static struct error *compile(regex_t *regex, const char *expression)
{
    errno = 0;
    int status = regcomp(regex, expression, REG_EXTENDED | REG_NOSUB);
    if (status == 0)
        return NULL;
    if (status == REG_ESPACE || errno == ENOMEM)
        return error_no_memory();

    char reason[128];
    regerror(status, regex, reason, sizeof(reason));
    return error_advise(error_create(ERROR_USAGE, "not a regular expression (%s)", reason),
                        "the syntax is that of grep -E");
}

struct error *patterns_add(struct patterns *patterns, const char *expression)
{
    struct pattern *pattern = malloc(sizeof(*pattern));
    if (!pattern)
        return error_no_memory();

    struct buffer buffer = {0};
    struct slice expanded;
    expand_digit_classes(&buffer, expression);
    struct error *err = buffer_finish(&buffer, &expanded);
    if (!err)
        err = compile(&pattern->regex, expanded.data);
    buffer_deinit(&buffer);
    if (err) {
        free(pattern);
        return err;
    }

    struct pattern **last = &patterns->first;
    while (*last)
        last = &(*last)->next;
    pattern->expression = expression;
    pattern->next = NULL;
    *last = pattern;
    return NULL;
}

void patterns_deinit(struct patterns *patterns)
{
    while (patterns->first) {
        struct pattern *pattern = patterns->first;
        patterns->first = pattern->next;
        regfree(&pattern->regex);
        free(pattern);
    }
}

void patterns_describe(const struct patterns *patterns, const char *option, struct buffer *out)
{
    for (const struct pattern *each = patterns->first; each; each = each->next)
        buffer_format(out, " %s '%s'", option, each->expression);
}

struct error *patterns_match(const struct patterns *patterns, const char *text, bool *ret)
{
    *ret = false;
    for (const struct pattern *each = patterns->first; each && !*ret; each = each->next) {
        /* glibc reports a failed allocation as no match. */
        errno = 0;
        *ret = regexec(&each->regex, text, 0, NULL, 0) == 0;
        if (!*ret && errno == ENOMEM)
            return error_no_memory();
    }
    return NULL;
}
