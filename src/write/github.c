#include "base/utf8.h"
#include "write/ci.h"

#include <inttypes.h>

#define IN_MESSAGE "%\r\n"
#define IN_PROPERTY IN_MESSAGE ":,"

enum {
    MOST_ANNOTATIONS = 10 /* GitHub shows no more for a step. The summary is one of them. */
};

/** The cases of one kind that have one result. */
struct group {
    const struct test_case *worst;
    size_t count;
    size_t shown, written; /* How many get an annotation, and how many have it so far. */
};

struct problems {
    VEC(const struct test_case *) list; /* The worst first, as is the next. */
    VEC(struct group) groups;
};

static void problems_deinit(struct problems *problems)
{
    VEC_DEINIT(&problems->list);
    VEC_DEINIT(&problems->groups);
}

/** The runner decodes just `specials`. Other control characters become spaces. */
static void add_escaped(struct buffer *out, const char *text, const char *specials)
{
    while (*text) {
        size_t length = strcspn(text, specials);
        utf8_add_printable(out, (struct slice){text, length});
        text += length;
        if (*text)
            buffer_format(out, "%%%02X", (unsigned)*text++);
    }
}

static void add_annotation(struct buffer *out, const struct test_case *test)
{
    bool is_error = test->result == TEST_FAILED || test->result == TEST_ERROR;
    buffer_add_text(out, is_error ? "::error " : "::warning ");
    if (test->path[0] && test->line) {
        buffer_add_text(out, "file=");
        add_escaped(out, test->path, IN_PROPERTY);
        buffer_format(out, ",line=%" PRIu64 ",", test->line);
    }
    buffer_add_text(out, "title=memviz ");
    add_escaped(out, test->name, IN_PROPERTY);

    buffer_add_text(out, "::");
    add_escaped(out, test->message, IN_MESSAGE);
    add_escaped(out, test->details[0] ? "\n" : "", IN_MESSAGE);
    add_escaped(out, test->details, IN_MESSAGE);
    buffer_add_byte(out, '\n');
}

static int compare_by_importance(const void *left, const void *right)
{
    static const int ORDER[] = {
        [TEST_FAILED] = 0, [TEST_ERROR] = 1, [TEST_SKIPPED] = 2, [TEST_PASSED] = 3};
    const struct test_case *a = *(const struct test_case *const *)left;
    const struct test_case *b = *(const struct test_case *const *)right;
    if (a->result != b->result)
        return COMPARE(ORDER[a->result], ORDER[b->result]);
    return a->severity != b->severity ? COMPARE(b->severity, a->severity) : COMPARE(a, b);
}

static struct group *find_group(const struct problems *problems, const struct test_case *test)
{
    for (size_t i = 0; i < problems->groups.count; i++) {
        struct group *group = &problems->groups.items[i];
        if (group->worst->result == test->result && strcmp(group->worst->kind, test->kind) == 0)
            return group;
    }
    return NULL;
}

static struct error *find_problems(const struct test_cases *cases, struct problems *ret)
{
    for (size_t i = 0; i < cases->list.count; i++) {
        if (cases->list.items[i].result != TEST_PASSED || cases->list.items[i].has_caveat)
            TRY(VEC_PUSH(&ret->list, &cases->list.items[i]));
    }
    VEC_SORT(&ret->list, compare_by_importance);

    for (size_t i = 0; i < ret->list.count; i++) {
        struct group *group = find_group(ret, ret->list.items[i]);
        if (group)
            group->count++;
        else
            TRY(VEC_PUSH(&ret->groups, (struct group){ret->list.items[i], .count = 1}));
    }
    return NULL;
}

/** The groups take turns, so that one breach on many ranks does not hide the others. */
static void choose_shown(struct problems *problems)
{
    size_t left = MIN(problems->list.count, (size_t)MOST_ANNOTATIONS - 1);
    for (size_t turn = 0; left; turn++) {
        struct group *group = &problems->groups.items[turn % problems->groups.count];
        if (group->shown < group->count) {
            group->shown++;
            left--;
        }
    }
}

static void add_notice(struct buffer *out, const struct problems *problems, const char *summary)
{
    static const char *const RESULTS[] = {[TEST_PASSED] = "in doubt",
                                          [TEST_FAILED] = "failed",
                                          [TEST_ERROR] = "undecided",
                                          [TEST_SKIPPED] = "missing"};
    buffer_add_text(out, "::notice title=memviz::");
    add_escaped(out, summary, IN_MESSAGE);

    const char *separator = "%0AWithout an annotation: ";
    for (size_t i = 0; i < problems->groups.count; i++) {
        const struct group *group = &problems->groups.items[i];
        if (group->shown == group->count)
            continue;
        buffer_format(out, "%s%zu %s (%s)", separator, group->count - group->shown,
                      RESULTS[group->worst->result], group->worst->kind);
        separator = ", ";
    }
    if (problems->list.count >= MOST_ANNOTATIONS)
        buffer_add_text(out, ". --format json lists them all.");
    buffer_add_byte(out, '\n');
}

struct error *write_github(struct output *out, const struct test_cases *cases, const char *summary)
{
    CLEANUP(problems_deinit) struct problems problems = {0};
    TRY(find_problems(cases, &problems));
    choose_shown(&problems);

    CLEANUP(buffer_deinit) struct buffer commands = {0};
    for (size_t i = 0; i < problems.list.count; i++) {
        struct group *group = find_group(&problems, problems.list.items[i]);
        if (group && group->written < group->shown) {
            add_annotation(&commands, problems.list.items[i]);
            group->written++;
        }
    }
    add_notice(&commands, &problems, summary);

    struct slice text;
    TRY(buffer_finish(&commands, &text));
    output_add(out, text);
    return NULL;
}
