#include "support.h"

#include "base/bounds.h"
#include "write/export/folded.h"

static const struct read_options READ_OPTIONS = {.max_input = DEFAULT_MAX_INPUT};

void must(struct error *err)
{
    char message[ERROR_MESSAGE_SIZE] = "";
    if (err)
        error_describe(err, message);
    cr_assert_null(err, "%s", message);
}

void expect_error(struct error *err, const char *words)
{
    char message[ERROR_MESSAGE_SIZE] = "no error";
    if (err)
        error_describe(err, message);
    cr_expect(err && strstr(message, words), "wanted '%s', got: %s", words, message);
    error_destroy(err);
}

void expect_text(struct slice actual, const char *expected)
{
    cr_expect(slice_is(actual, expected), "wanted '%s', got '%.*s'", expected, (int)actual.length,
              actual.data);
}

FILE *file_of(struct slice contents)
{
    FILE *file = tmpfile();
    cr_assert_not_null(file);
    cr_assert_eq(fwrite(contents.data, 1, contents.length, file), contents.length);
    rewind(file);
    return file;
}

static struct error *load_with(const struct read_options *options, struct slice contents,
                               struct loaded *ret)
{
    *ret = (struct loaded){0};
    must(snapshot_init(&ret->snapshot));

    FILE *file = file_of(contents);
    struct error *err = read_snapshot(fileno(file), options, &ret->snapshot, &ret->warnings);
    fclose(file);
    return err;
}

struct error *load(struct slice contents, struct loaded *ret)
{
    return load_with(&READ_OPTIONS, contents, ret);
}

struct error *load_history(struct slice contents, struct loaded *ret)
{
    return load_with(&(struct read_options){UINT64_MAX, .depth = READ_HISTORY}, contents, ret);
}

void expect_refusal(struct slice contents, const char *words)
{
    struct loaded loaded;
    expect_error(load(contents, &loaded), words);
    loaded_deinit(&loaded);
}

void loaded_deinit(struct loaded *loaded)
{
    snapshot_deinit(&loaded->snapshot);
    warnings_deinit(&loaded->warnings);
}

void expect_frames(const struct loaded *loaded, size_t block, const char *expected)
{
    const struct snapshot *snapshot = &loaded->snapshot;
    cr_assert_lt(block, snapshot->heap.blocks.count);
    struct id_list stack =
        stack_table_stack(&snapshot->stacks, snapshot->heap.blocks.items[block].stack);

    struct capture capture;
    capture_begin(&capture);
    for (size_t i = 0; i < stack.count; i++) {
        struct frame frame = stack_table_frame(&snapshot->stacks, stack.ids[i]);
        output_format(&capture.out, "%s%s:%s:%s", i ? " " : "", frame.filename.data,
                      integer_format(frame.line).text, frame.name.data);
    }
    expect_text(slice_of(capture_end(&capture)), expected);
    free(capture.text);
}

struct profile profile_of(const char *folded)
{
    struct profile profile = {0};
    struct warnings warnings = {0};
    FILE *file = file_of(slice_of(folded));
    must(read_folded(fileno(file), &READ_OPTIONS, &profile, &warnings));
    fclose(file);
    warnings_deinit(&warnings);
    return profile;
}

void expect_folded(const struct profile *profile, const char *expected)
{
    struct capture capture;
    capture_begin(&capture);
    write_folded(&capture.out, profile);
    expect_text(slice_of(capture_end(&capture)), expected);
    free(capture.text);
}

void capture_begin(struct capture *capture)
{
    *capture = (struct capture){0};
    capture->out.file = open_memstream(&capture->text, &capture->length);
    cr_assert_not_null(capture->out.file);
}

char *capture_end(struct capture *capture)
{
    must(output_finish(&capture->out));
    fclose(capture->out.file);
    return capture->text;
}
