#include "model/job_file.h"

static int compare_numbers(struct slice a, struct slice b)
{
    while (a.length > 1 && a.data[0] == '0')
        a = slice_from(a, 1);
    while (b.length > 1 && b.data[0] == '0')
        b = slice_from(b, 1);
    return a.length != b.length ? COMPARE(a.length, b.length) : slice_compare(a, b);
}

static int compare_paths(struct slice a, struct slice b, bool with_numbers)
{
    while (a.length && b.length) {
        size_t a_digits = slice_count_leading_digits(a), b_digits = slice_count_leading_digits(b);
        bool are_numbers = a_digits && b_digits;

        int order = 0;
        if (!are_numbers)
            order = COMPARE((uint8_t)a.data[0], (uint8_t)b.data[0]);
        else if (with_numbers)
            order = compare_numbers(slice_until(a, a_digits), slice_until(b, b_digits));
        if (order)
            return order;

        a = slice_from(a, are_numbers ? a_digits : 1);
        b = slice_from(b, are_numbers ? b_digits : 1);
    }
    return COMPARE(a.length, b.length);
}

int compare_naturally(const char *a, const char *b)
{
    int order = compare_paths(slice_of(a), slice_of(b), true);
    return order ? order : strcmp(a, b);
}

int compare_without_numbers(const char *a, const char *b)
{
    return compare_paths(slice_of(a), slice_of(b), false);
}

static struct slice kind_of(const struct job_file *file)
{
    struct slice path = slice_of(file->path);
    return file->occasion == NOT_RECORDED ? path : slice_until(path, directory_length(path));
}

int compare_kinds_of_file(const struct job_file *a, const struct job_file *b)
{
    return compare_paths(kind_of(a), kind_of(b), false);
}

size_t common_directory_length(const struct job_files *files)
{
    struct slice common = slice_of(files->list.count ? files->list.items[0].path : "");
    for (size_t i = 0; i < files->list.count; i++)
        common = slice_common_start(common, slice_of(files->list.items[i].path));
    return directory_length(common);
}
