#include "stacks/short_paths.h"

#include "model/allocation.h"
#include "stacks/origin.h"

struct file {
    struct slice path;
    uint32_t base_name; /* Equal for the files that share one. */
    bool is_user;
    bool has_equal_label; /* Under its base name, one of its frames looks like another file's. */
};

struct search {
    const struct stack_table *table;
    VEC(struct file) files;
    uint32_t *file_of_frame; /* An index of `files`, or NO_INDEX. */
    struct intern_table paths, base_names;
    VEC(uint32_t) file_counts; /* By base name. */
};

static void search_deinit(struct search *search)
{
    VEC_DEINIT(&search->files);
    free(search->file_of_frame);
    intern_deinit(&search->paths);
    intern_deinit(&search->base_names);
    VEC_DEINIT(&search->file_counts);
}

static struct error *add_file(struct search *search, struct slice path, uint32_t *ret)
{
    /* The table keeps each path once, so its address stands for it. */
    TRY(intern_repeated(&search->paths, KEY_OF(path.data), ret));
    if (*ret < search->files.count)
        return NULL;

    struct file file = {.path = path};
    TRY(intern(&search->base_names, slice_after_last(path, PATH_SEPARATORS), &file.base_name));
    if (file.base_name >= search->file_counts.count)
        TRY(VEC_PUSH(&search->file_counts, 0));
    search->file_counts.items[file.base_name]++;
    return VEC_PUSH(&search->files, file);
}

/** Looks only at the frames of files that share a base name, as most do not. */
static struct error *compare_frames(struct search *search, const struct user_code *user_code,
                                    enum granularity granularity)
{
    CLEANUP(intern_deinit) struct intern_table labels = {0};
    AUTO_FREE VEC(uint32_t) first_files = {0}; /* By label. */
    for (uint32_t id = 0; id < intern_count(&search->table->frames); id++) {
        uint32_t index = search->file_of_frame[id];
        struct file *file = index == NO_INDEX ? NULL : &search->files.items[index];
        if (!file || search->file_counts.items[file->base_name] < 2)
            continue;

        struct frame frame = stack_table_frame(search->table, id);
        enum label_kind kind;
        TRY(find_frame_kind(user_code, &frame, frame_origin(&frame), &kind));
        file->is_user = file->is_user || kind == KIND_USER;

        uint64_t key[] = {file->base_name, granularity == GRANULARITY_LINE ? frame.line.bits : 0,
                          granularity == GRANULARITY_FILE ? 0 : (uintptr_t)frame.name.data};
        uint32_t label;
        TRY(intern(&labels, KEY_OF(key), &label));
        if (label >= first_files.count)
            TRY(VEC_PUSH(&first_files, index));
        else if (first_files.items[label] != index)
            file->has_equal_label = search->files.items[first_files.items[label]].has_equal_label =
                true;
    }
    return NULL;
}

static size_t count_equal_end(struct slice a, struct slice b)
{
    size_t count = 0;
    while (count < MIN(a.length, b.length) &&
           a.data[a.length - 1 - count] == b.data[b.length - 1 - count])
        count++;
    return count;
}

/** Orders paths by their ends, so that those with the most in common are neighbours. */
static int compare_by_end(const void *left, const void *right)
{
    struct slice a = ((const struct file *)left)->path, b = ((const struct file *)right)->path;
    size_t equal = count_equal_end(a, b);
    if (equal == MIN(a.length, b.length))
        return COMPARE(a.length, b.length);
    return COMPARE(a.data[a.length - 1 - equal], b.data[b.length - 1 - equal]);
}

/** The shortest end of whole names that is longer than `length`, or else the whole path. */
static struct slice end_longer_than(struct slice path, size_t length)
{
    struct slice rest = slice_until(path, path.length - MIN(length + 1, path.length));
    return slice_from(path, rest.length - slice_after_last(rest, PATH_SEPARATORS).length);
}

static size_t shared_directory_length(const struct file *files, size_t count)
{
    struct slice common = files[0].path;
    for (size_t i = 1; i < count; i++)
        common = slice_common_start(common, files[i].path);
    return common.length - slice_after_last(common, PATH_SEPARATORS).length;
}

/**
 * How much of the end of `path` does not tell it from `other`. The shorter of two paths leaves out
 * the `common` directory, as another checkout of the same code has another one.
 */
static size_t ambiguous_length(struct slice path, struct slice other, size_t common)
{
    size_t equal = count_equal_end(path, other);
    return path.length < other.length && equal && common + equal >= path.length
               ? path.length - common - 1
               : equal;
}

static struct error *add_ends(const struct file *files, size_t count, bool is_user,
                              struct intern_table *short_paths)
{
    size_t common = is_user ? shared_directory_length(files, count) : 0;
    for (size_t i = 0; i < count; i++) {
        struct slice path = files[i].path;
        struct slice end = end_longer_than(
            path, MAX(i ? ambiguous_length(path, files[i - 1].path, common) : 0,
                      i + 1 < count ? ambiguous_length(path, files[i + 1].path, common) : 0));

        uint32_t id;
        if ((is_user || (!files[i].is_user && files[i].has_equal_label)) &&
            slice_after_last(end, PATH_SEPARATORS).length < end.length)
            TRY(intern(short_paths, end, &id));
    }
    return NULL;
}

/** `files` share a base name. A user's file never gets longer because of a library's. */
static struct error *add_namesakes(struct file *files, size_t count,
                                   struct intern_table *short_paths)
{
    TRY(add_ends(files, count, false, short_paths));

    size_t user_count = 0;
    for (size_t i = 0; i < count; i++) {
        if (files[i].is_user)
            files[user_count++] = files[i];
    }
    return user_count > 1 ? add_ends(files, user_count, true, short_paths) : NULL;
}

static int compare_files(const void *left, const void *right)
{
    const struct file *a = left, *b = right;
    return a->base_name != b->base_name ? COMPARE(a->base_name, b->base_name)
                                        : compare_by_end(left, right);
}

struct error *find_short_paths(const struct stack_table *table, const struct user_code *user_code,
                               enum granularity granularity, struct intern_table *short_paths)
{
    CLEANUP(search_deinit) struct search search = {.table = table};
    TRY(ALLOCATE(&search.file_of_frame, intern_count(&table->frames)));
    for (uint32_t id = 0; id < intern_count(&table->frames); id++) {
        struct frame frame = stack_table_frame(table, id);
        search.file_of_frame[id] = NO_INDEX;
        if (frame.role < ROLE_MODULE)
            TRY(add_file(&search, frame.filename, &search.file_of_frame[id]));
    }
    if (search.files.count == search.file_counts.count)
        return NULL;

    TRY(compare_frames(&search, user_code, granularity));
    VEC_SORT(&search.files, compare_files);
    for (size_t first = 0, count; first < search.files.count; first += count) {
        count = search.file_counts.items[search.files.items[first].base_name];
        if (count > 1)
            TRY(add_namesakes(search.files.items + first, count, short_paths));
    }
    return NULL;
}

bool find_path_end(const struct intern_table *short_paths, struct slice path, struct slice *ret)
{
    uint32_t id;
    for (size_t at = 0; at < path.length && intern_count(short_paths); at++) {
        *ret = slice_from(path, at);
        bool begins_name = at == 0 || path.data[at - 1] == '/' || path.data[at - 1] == '\\';
        if (begins_name && intern_find(short_paths, *ret, &id))
            return true;
    }
    return false;
}
