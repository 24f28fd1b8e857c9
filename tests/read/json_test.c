#include "support.h"

#define WITH_BLOCK(members) "{\"segments\": [{\"address\": 1, \"blocks\": [{" members "}]}]}"
#define WITH_FRAMES(frames) WITH_BLOCK("\"size\": 8, \"state\": \"x\", \"frames\": [" frames "]")
#define WITH_NAME(name) WITH_FRAMES("{\"filename\": \"m\", \"name\": \"" name "\"}")

enum {
    WINDOW = 128 * 1024
};

static void expect_name(struct slice json, struct slice name)
{
    struct loaded loaded;
    must(load(json, &loaded));
    cr_expect_eq(slice_compare(stack_table_frame(&loaded.snapshot.stacks, 0).name, name), 0, "%s",
                 json.data);
    loaded_deinit(&loaded);
}

Test(json, strings_keep_what_cjson_would_lose)
{
    expect_name(BYTES(WITH_NAME("a\\u0000b")), BYTES("a\0b"));
    expect_name(BYTES(WITH_NAME("\\udcff")), BYTES("\xED\xB3\xBF"));
    expect_name(BYTES(WITH_NAME("\\ud83d\\ude00\\ud83d!")), BYTES("\xF0\x9F\x98\x80\xED\xA0\xBD!"));
    expect_name(BYTES(WITH_NAME("\\\\u0000 \\\"]}")), BYTES("\\u0000 \"]}"));
}

Test(json, a_string_cannot_pass_for_a_disguised_integer)
{
    expect_name(BYTES(WITH_NAME("\377123")), BYTES("\357\277\275123"));
    expect_name(BYTES(WITH_NAME("18446744073709551615")), BYTES("18446744073709551615"));
}

Test(json, integers_are_exact_in_any_spelling)
{
    struct loaded loaded;
    must(
        load(BYTES(WITH_BLOCK(
                 "\"si\\u007ae\": 9007199254740993, \"requested_size\": 5.12e2, \"state\": \"x\"")),
             &loaded));
    cr_expect_eq(loaded.snapshot.heap.blocks.items[0].size, 9007199254740993);
    cr_expect_eq(loaded.snapshot.heap.blocks.items[0].requested_size, 512);
    loaded_deinit(&loaded);
}

Test(json, a_float_too_large_to_be_exact_is_refused)
{
    expect_refusal(BYTES("[{\"address\": 1.8e19, \"blocks\": []}]"),
                   "[0].address: expected an integer");
}

Test(json, unknown_keys_may_hold_what_python_writes)
{
    expect_name(
        BYTES(WITH_FRAMES("{\"filename\": \"m\", \"name\": \"f\", \"x\": [NaN, -Infinity]}")),
        BYTES("f"));
}

Test(json, faults_have_their_path)
{
    expect_refusal(BYTES(WITH_BLOCK("\"state\": \"x\"")),
                   "segments[0].blocks[0].size: this key is missing");
    expect_refusal(BYTES(WITH_BLOCK("\"size\": tru")),
                   "segments[0].blocks[0]: invalid JSON near 'tru'");
    expect_refusal(BYTES(WITH_FRAMES("{\"filename\": \"m\", \"name\": \"f\"}, {\"filename\": 3}")),
                   "segments[0].blocks[0].frames[1].filename: expected text, found an integer");
    expect_refusal(BYTES("{\"segments\": [], \"x\": [{]}}"), "byte 24: invalid JSON: expected '}'");
}

Test(json, a_repeated_member_takes_its_last_value)
{
    struct capture capture;
    capture_begin(&capture);
    output_text(&capture.out, "[{\"blocks\": [], ");
    output_repeat(&capture.out, "\"address\": 1, ", 100);
    output_text(&capture.out, "\"address\": 2}]");

    struct loaded loaded;
    must(load(slice_of(capture_end(&capture)), &loaded));
    cr_expect_eq(loaded.snapshot.heap.segments.items[0].address.bits, 2);
    loaded_deinit(&loaded);
    free(capture.text);
}

Test(json, the_edge_of_the_window_may_fall_anywhere)
{
    static const char REST[] =
        "\\\\\\\"]\\\\\", \"n\": 12345, \"segments\": [{\"address\": 1, \"blocks\": [{\"size\": 8, "
        "\"state\": \"x\", \"frames\": [{\"filename\": \"\\\\\", \"name\": \"\\\"\"}]}]}]}";

    for (size_t shift = 0; shift < sizeof(REST); shift++) {
        struct capture capture;
        capture_begin(&capture);
        output_format(&capture.out, "{\"x\": \"%*s%s", (int)(WINDOW - 7 - shift), "", REST);

        struct loaded loaded;
        must(load(slice_of(capture_end(&capture)), &loaded));
        expect_frames(&loaded, 0, "\\:0:\"");
        loaded_deinit(&loaded);
        free(capture.text);
    }
}
