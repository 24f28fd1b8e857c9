#include "support.h"

#include "analysis/memory_profile.h"

#define FRAME(file, name) "{\"filename\": \"" file "\", \"line\": 1, \"name\": \"" name "\"}"
#define NATIVE(name) FRAME("??", name)
#define PACKAGE(file) FRAME("/env/site-packages/" file, "f")
#define WITH_BLOCK(members) "[{\"address\": 1, \"blocks\": [{\"size\": 10, " members "}]}]"
#define WITH_FRAMES(frames) WITH_BLOCK("\"state\": \"s\", \"frames\": [" frames "]")

static void expect_view(const char *json, struct query query, const char *expected)
{
    struct loaded loaded;
    struct profile profile = {0};
    struct analysis analysis;
    struct heap_view view;
    must(load(slice_of(json), &loaded));
    must(analysis_init(&analysis, &loaded.snapshot, &query, &loaded.warnings));
    must(view_heap(&analysis, &view));
    must(profile_heap(&analysis, &view, VIEW_MEMORY, &profile));
    expect_folded(&profile, expected);

    stack_options_deinit(&query.stacks);
    profile_deinit(&profile);
    analysis_deinit(&analysis);
    loaded_deinit(&loaded);
}

Test(view, no_weight_exceeds_what_is_left_of_its_block)
{
    const char *json =
        WITH_BLOCK("\"state\": \"s\", \"history\": [{\"real_size\": 7}, {\"real_size\": 6}]");
    expect_view(json, (struct query){0}, "stream_0;s;<no-context> 7\nstream_0;s;<no-context> 3\n");
    expect_view(json, (struct query){.stacks.compat = true},
                "stream_0;s;<no-context> 7\nstream_0;s;<no-context> 6\nstream_0;s;<gaps> -3\n");
}

Test(view, an_emptied_stack_keeps_its_most_informative_frame)
{
    struct query user = {.stacks.frames = FRAMES_USER};
    expect_view(
        WITH_FRAMES(NATIVE("Allocator::malloc") "," NATIVE("cublas_setup") "," NATIVE("clone")),
        user, "stream_0;s;??:1:cublas_setup 10\n");
    expect_view(WITH_FRAMES(NATIVE("at::_ops::empty::call()") "," NATIVE("at::_ops::mm::call()")),
                user, "stream_0;s;??:1:at::_ops::mm::call() 10\n");
    expect_view(
        WITH_FRAMES(NATIVE("at::_ops::mm::call()") "," NATIVE("torch::autograd::Mm::apply()")),
        user, "stream_0;s;??:1:torch::autograd::Mm::apply() 10\n");
    expect_view(
        WITH_FRAMES(PACKAGE("torch/nn.py") "," PACKAGE("vllm/cache.py") "," PACKAGE("ray/main.py")),
        user, "stream_0;s;cache.py:1:f 10\n");
}

Test(view, a_hidden_frame_never_stands_in)
{
    struct query query = {.stacks.frames = FRAMES_USER};
    must(patterns_add(&query.stacks.hide, "vllm/"));
    expect_view(WITH_FRAMES(PACKAGE("vllm/cache.py")), query, "stream_0;s;<non-python> 10\n");
}

Test(view, focus_sees_the_frames_that_are_not_shown)
{
    struct query query = {.stacks.frames = FRAMES_USER};
    must(patterns_add(&query.stacks.focus, "^adam\\.py"));
    expect_view(WITH_FRAMES(PACKAGE("torch/adam.py") "," FRAME("a.py", "g")), query,
                "stream_0;s;a.py:1:g 10\n");
}

Test(view, neighbouring_frames_of_one_file_are_one)
{
    expect_view(WITH_FRAMES(FRAME("a.py", "f") "," FRAME("b.py", "g") "," FRAME(
                    "a.py", "h") "," FRAME("a.py", "i")),
                (struct query){.stacks.granularity = GRANULARITY_FILE},
                "stream_0;s;a.py;b.py;a.py 10\n");
}
