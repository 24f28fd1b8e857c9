#include "support.h"

#include "stacks/folded_labels.h"
#include "stacks/origin.h"

static void expect_origin(const char *filename, uint64_t line, const char *name,
                          enum label_kind kind)
{
    struct frame frame = {slice_of(filename), slice_of(name), {line, false}, ROLE_CODE};
    cr_expect_eq(frame_origin(&frame), kind, "%s:%s", filename, name);
}

Test(origin, code_outside_packages_is_the_users)
{
    static const char *const PATHS[] = {
        "train.py",
        "/srv/app/lib/model.py",
        "/srv/python3-port/model.py",
        "/srv/app/torch/layers.py",
        "D:\\project\\Lib\\model.py",
        "/tmp/ipykernel_41/1942.py",
        "<ipython-input-3-5a1b>",
        "<stdin>",
        "<string>",
        "/srv/app/launch",
        "/srv/app/bin/train.py",
    };
    for (size_t i = 0; i < COUNT_OF(PATHS); i++)
        expect_origin(PATHS[i], 3, "<module>", KIND_USER);
}

Test(origin, packages_the_standard_library_and_generated_code_are_not)
{
    static const char *const PATHS[] = {
        "/opt/env/lib/python3.12/site-packages/vllm/utils.py",
        "/usr/lib/python3/dist-packages/numpy/core.py",
        "/usr/lib64/python3.9/threading.py",
        "D:\\app\\.venv\\Lib\\site-packages\\torch\\functional.py",
        "C:\\Program Files\\Python311\\Lib\\runpy.py",
        "C:\\Python311\\Lib\\runpy.py",
        "C:\\tools\\miniconda3\\envs\\ml\\lib\\runpy.py",
        "/tmp/torchinductor_root/ab/cabc.py",
        "<frozen runpy>",
        "<eval_with_key>.12",
        "/opt/env/bin/torchrun",
    };
    for (size_t i = 0; i < COUNT_OF(PATHS); i++)
        expect_origin(PATHS[i], 3, "run", KIND_LIBRARY);
}

Test(origin, native_frames_need_no_file_name)
{
    expect_origin("??", 0, "PyNumber_Add", KIND_NATIVE);
    expect_origin("", 0, "c10::f(int)", KIND_NATIVE);
    expect_origin("/src/Objects/call.c", 42, "slot_tp_call", KIND_NATIVE);
    expect_origin("/usr/include/c++/12/functional", 42, "std::invoke(int)", KIND_NATIVE);
    expect_origin("??", 0, "at::_ops::mm::call(at::Tensor const&)", KIND_OPERATOR);
    expect_origin("??", 0, "torch::autograd::generated::MmBackward0::apply(int)", KIND_OPERATOR);
}

Test(origin, a_profile_keeps_the_path_in_the_name)
{
    expect_origin("none", 0, "model.py(12): forward", KIND_USER);
    expect_origin("none", 0, "torch/nn/modules/linear.py(9): forward", KIND_LIBRARY);
    expect_origin("none", 0, "aten::addmm", KIND_OPERATOR);
}

Test(origin, only_compat_takes_a_hook_for_the_entry_point)
{
    struct frame hook = {slice_of("a.py"), slice_of("on_fit_start"), {1, false}, ROLE_CODE};
    struct frame entry = {slice_of("a.py"), slice_of("_start"), {1, false}, ROLE_CODE};
    struct frame native = {slice_of("??"), slice_of("thread_start"), {0, false}, ROLE_CODE};
    cr_expect(frame_is_noise(&hook, true));
    cr_expect_not(frame_is_noise(&hook, false));
    cr_expect(frame_is_noise(&entry, false));
    cr_expect(frame_is_noise(&native, false));
}

Test(origin, folded_text_of_a_snapshot_is_recognised)
{
    static const enum label_kind KINDS[] = {KIND_GROUP, KIND_GROUP,  KIND_PYTHON,
                                            KIND_USER,  KIND_NATIVE, KIND_GAP};
    struct profile ours =
        profile_of("stream_0;active_allocated;a.py:1:f;/app/b.py:2:g;??:0:h;<gaps> 1\n");
    struct profile other = profile_of("stream_read;main 1\n");

    cr_assert(recognise_snapshot_labels(&ours));
    for (size_t i = 0; i < COUNT_OF(KINDS); i++)
        cr_expect_eq(ours.labels.items[i].kind, KINDS[i], "label %zu", i);
    cr_expect_not(recognise_snapshot_labels(&other));
    profile_deinit(&ours);
    profile_deinit(&other);
}
