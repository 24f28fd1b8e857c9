#include "support.h"

#include "write/cpp_name.h"
#include "write/label.h"

Test(label, a_cpp_name_keeps_its_scopes_and_function)
{
    static const char *const CASES[][2] = {
        {"at::native::add(at::Tensor const&, std::function<void (int)>)", "at::native::add"},
        {"at::Tensor at::sum_to<long>(at::Tensor)", "at::sum_to<long>"},
        {"at::(anonymous namespace)::make(long)", "at::make"},
        {"c10::wrap<c10::Function<at::Tensor (at::Tensor const&)>, void>::call(int)",
         "c10::wrap::call"},
        {"torch::Node::operator()(std::vector<int>&&) const", "torch::Node::operator()"},
        {"bool at::operator< <int>(int, int)", "at::operator< <int>"},
        {"at::Scalar::operator bool() const", "at::Scalar::operator bool"},
        {"ray::run(int)::{lambda(int)#1}::operator()(int) const [clone .cold]",
         "ray::run::{lambda#1}::operator()"},
        {"at::broken(std::vector<", "at::broken"},
    };
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        struct buffer buffer = {0};
        struct slice shortened;
        shorten_cpp_name(&buffer, slice_of(CASES[i][0]));
        must(buffer_finish(&buffer, &shortened));
        expect_text(shortened, CASES[i][1]);
        buffer_deinit(&buffer);
    }
}

static void expect_fit(const struct label_forms *forms, size_t cells, size_t spare,
                       const char *expected)
{
    struct buffer buffer = {0};
    struct slice text;
    must(label_fit(forms, cells, spare, &buffer, &text));
    expect_text(text, expected);
    buffer_deinit(&buffer);
}

Test(label, less_room_gives_the_core_and_then_a_cut)
{
    struct label_forms forms = {.shortened = slice_of("at::ops::模型_forward"),
                                .core = slice_of("模型_forward")};
    expect_fit(&forms, 21, 0, "at::ops::模型_forward");
    expect_fit(&forms, 12, 0, "模型_forward");
    expect_fit(&forms, 4, 0, "模…");
    expect_fit(&forms, 2, 0, "");
}

Test(label, the_line_and_the_size_outlast_the_function)
{
    struct slice name = slice_of("model.py:39:forward");
    struct label_forms forms = {name, name, name, ""};
    expect_fit(&forms, 28, 9, "model.py:39:forward");
    expect_fit(&forms, 27, 9, "model.py:39");
    expect_fit(&forms, 19, 9, "model.py:39:forward");
    expect_fit(&forms, 15, 0, "model.py:39:fo…");
    expect_fit(&forms, 14, 0, "model.py:39");
    expect_fit(&forms, 10, 0, "model…:39");
    expect_fit(&forms, 6, 0, "mo…:39");
    expect_fit(&forms, 5, 0, "mode…");
}
