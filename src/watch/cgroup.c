#include "watch/cgroup.h"

#include "base/number.h"
#include "base/vec.h"

#include <limits.h>
#include <stdio.h>

/* cgroup v1 writes "no limit" as a number just below 2^63. */
#define NO_LIMIT ((uint64_t)1 << 62)

/* Fields of a line of mountinfo, before its " - ". */
enum {
    MOUNT_ROOT = 3,
    MOUNT_POINT = 4
};

struct path {
    char text[PATH_MAX];
};

struct group {
    bool is_v1;
    struct path path;
};

/** Start with the file, which may be NULL. */
struct lines {
    FILE *file;
    char *text;
    size_t capacity;
};

static void lines_deinit(struct lines *lines)
{
    if (lines->file)
        fclose(lines->file);
    free(lines->text);
}

static bool take_line(struct lines *lines, struct slice *ret)
{
    if (!lines->file || getline(&lines->text, &lines->capacity, lines->file) < 0)
        return false;
    *ret = slice_trim(slice_of(lines->text));
    return true;
}

static bool names_memory(struct slice list)
{
    while (list.length) {
        if (slice_is(slice_split(&list, ','), "memory"))
            return true;
    }
    return false;
}

/** Where both versions are in use, the memory controller belongs to v1 if that lists it. */
static bool find_group(const char *groups_path, struct group *ret)
{
    CLEANUP(lines_deinit) struct lines lines = {.file = fopen(groups_path, "r")};
    for (struct slice line; !ret->is_v1 && take_line(&lines, &line);) {
        slice_split(&line, ':');
        struct slice controllers = slice_split(&line, ':');
        ret->is_v1 = names_memory(controllers);
        if (ret->is_v1 || !controllers.length)
            snprintf(ret->path.text, PATH_MAX, "%.*s", (int)line.length, line.data);
    }
    return ret->path.text[0] == '/';
}

/** mountinfo writes a space as \040. */
static struct path path_in_field(struct slice line, int field)
{
    while (field--)
        slice_split(&line, ' ');
    struct slice text = slice_split(&line, ' ');

    struct path path = {""};
    for (size_t i = 0, length = 0; i < text.length && length + 1 < PATH_MAX; i++) {
        char octal[4] = "";
        if (text.data[i] == '\\' && i + 3 < text.length)
            memcpy(octal, text.data + i + 1, 3);
        path.text[length++] = (char)(octal[0] ? strtol(octal, NULL, 8) : text.data[i]);
        i += strlen(octal);
    }
    return path;
}

static bool mounts_hierarchy(struct slice line, const struct group *group)
{
    size_t dash = slice_find(line, " - ");
    if (dash == SLICE_NOT_FOUND)
        return false;

    struct slice rest = slice_from(line, dash + strlen(" - ")), type = slice_split(&rest, ' ');
    return group->is_v1 ? slice_is(type, "cgroup") && names_memory(slice_after_last(rest, " "))
                        : slice_is(type, "cgroup2");
}

/** The number after `heading`, on the first line that begins with that. */
static uint64_t read_limit(const char *mount_point, struct slice folder, const char *file,
                           const char *heading)
{
    struct path path;
    if (snprintf(path.text, PATH_MAX, "%s%.*s/%s", mount_point, (int)folder.length, folder.data,
                 file) >= PATH_MAX)
        return NO_LIMIT;

    CLEANUP(lines_deinit) struct lines lines = {.file = fopen(path.text, "r")};
    for (struct slice line; take_line(&lines, &line);) {
        struct integer bytes;
        if (slice_starts_with(line, heading))
            return integer_parse(slice_from(line, strlen(heading)), &bytes) ? bytes.bits : NO_LIMIT;
    }
    return NO_LIMIT;
}

/** A container may have only a part of the hierarchy mounted, which need not hold the group. */
static uint64_t lowest_limit_in_mount(struct slice line, const struct group *group)
{
    struct path root = path_in_field(line, MOUNT_ROOT), point = path_in_field(line, MOUNT_POINT);
    struct slice folder = slice_of(group->path.text);
    if (!slice_starts_with(folder, root.text))
        return NO_LIMIT;
    folder = slice_from(folder, strcmp(root.text, "/") == 0 ? 0 : strlen(root.text));
    if ((folder.length && folder.data[0] != '/') || slice_starts_with(folder, "/.."))
        return NO_LIMIT;

    /* v1 also gives the limits of groups above the mount. */
    uint64_t lowest =
        group->is_v1 ? read_limit(point.text, folder, "memory.stat", "hierarchical_memory_limit ")
                     : NO_LIMIT;
    for (;; folder.length = directory_length(folder) - 1) {
        uint64_t limit = read_limit(point.text, folder,
                                    group->is_v1 ? "memory.limit_in_bytes" : "memory.max", "");
        lowest = MIN(lowest, limit);
        if (!folder.length)
            return lowest;
    }
}

uint64_t cgroup_memory_limit(const char *groups_path, const char *mounts_path)
{
    struct group group = {0};
    if (!find_group(groups_path, &group))
        return 0;

    uint64_t lowest = NO_LIMIT;
    CLEANUP(lines_deinit) struct lines mounts = {.file = fopen(mounts_path, "r")};
    for (struct slice line; take_line(&mounts, &line);) {
        uint64_t limit =
            mounts_hierarchy(line, &group) ? lowest_limit_in_mount(line, &group) : NO_LIMIT;
        lowest = MIN(lowest, limit);
    }
    return lowest < NO_LIMIT ? lowest : 0;
}
