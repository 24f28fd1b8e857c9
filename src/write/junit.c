#include "base/intern.h"
#include "write/ci.h"
#include "write/xml.h"

/** `names` holds them as they are written, since escaping can make two the same. */
static struct error *choose_name(struct intern_table *names, const char *wanted, struct slice *ret)
{
    CLEANUP(buffer_deinit) struct buffer name = {0};
    size_t taken = intern_count(names);
    uint32_t id = 0;
    for (size_t number = 1; intern_count(names) == taken; number++) {
        buffer_truncate(&name, 0);
        xml_escape(&name, slice_of(wanted));
        if (number > 1)
            buffer_format(&name, " #%zu", number);
        TRY(buffer_finish(&name, ret));
        TRY(intern(names, *ret, &id));
    }
    *ret = intern_key(names, id);
    return NULL;
}

/** GitLab shows only the element's text, so the message is there too. */
static void write_problem(struct output *out, const struct test_case *test)
{
    static const char *const ELEMENTS[] = {
        [TEST_FAILED] = "failure", [TEST_ERROR] = "error", [TEST_SKIPPED] = "skipped"};
    const char *element = ELEMENTS[test->result];
    output_format(out, "      <%s", element);
    if (test->result != TEST_SKIPPED)
        xml_attribute(out, "type", test->kind);
    xml_attribute(out, "message", test->message);
    output_text(out, ">");
    xml_text(out, test->message);
    for (struct slice rest = slice_of(test->details); rest.length;) {
        output_text(out, "\n");
        xml_add(out, slice_split(&rest, '\n'));
    }
    output_format(out, "</%s>\n", element);
}

static struct error *write_case(struct output *out, struct intern_table *names,
                                const struct test_case *test)
{
    struct slice name = slice_of("");
    TRY(choose_name(names, test->name, &name));
    output_format(out, "    <testcase classname=\"memviz.%s\" name=\"%s\" time=\"0\">\n",
                  test->kind, name.data);

    if (test->result == TEST_PASSED) {
        output_text(out, "      <system-out>");
        xml_text(out, test->message);
        output_text(out, "</system-out>\n");
    } else {
        write_problem(out, test);
    }
    output_text(out, "    </testcase>\n");
    return NULL;
}

static size_t count_cases(const struct test_cases *cases, enum test_result result)
{
    size_t count = 0;
    for (size_t i = 0; i < cases->list.count; i++)
        count += cases->list.items[i].result == result;
    return count;
}

static void open_suite(struct output *out, const char *start, const struct test_cases *cases,
                       size_t skipped_count)
{
    output_format(out, "%s name=\"memviz\" tests=\"%zu\" failures=\"%zu\" errors=\"%zu\"", start,
                  cases->list.count, count_cases(cases, TEST_FAILED),
                  count_cases(cases, TEST_ERROR));
    if (skipped_count)
        output_format(out, " skipped=\"%zu\"", skipped_count);
    output_text(out, " time=\"0\">\n");
}

static void write_notes(struct output *out, const struct warnings *notes)
{
    if (!notes->list.count)
        return;

    output_text(out, "    <system-err>");
    for (size_t i = 0; i < notes->list.count; i++) {
        char message[ERROR_MESSAGE_SIZE];
        error_describe(notes->list.items[i], message);
        output_text(out, i ? "\n" : "");
        xml_text(out, message);
    }
    output_text(out, "</system-err>\n");
}

struct error *write_junit(struct output *out, const struct test_cases *cases,
                          const struct warnings *notes)
{
    output_text(out, "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n");
    open_suite(out, "<testsuites", cases, 0);
    open_suite(out, "  <testsuite", cases, count_cases(cases, TEST_SKIPPED));

    CLEANUP(intern_deinit) struct intern_table names = {0};
    for (size_t i = 0; i < cases->list.count; i++)
        TRY(write_case(out, &names, &cases->list.items[i]));
    write_notes(out, notes);
    output_text(out, "  </testsuite>\n</testsuites>\n");
    return NULL;
}
