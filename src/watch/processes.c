#include "watch/processes.h"

#include "base/slice.h"
#include "watch/cgroup.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#ifdef __linux__
#include <sys/prctl.h>
#endif

/* Fields of /proc/PID/stat, counted from the one after the name. */
enum {
    STAT_PARENT = 1,
    STAT_MINOR_FAULTS = 7,
    STAT_START_TIME = 19,
    STAT_VIRTUAL_SIZE = 20,
    STAT_RESIDENT_PAGES = 21,
};

enum {
    MAX_TRIES = 3
};

struct proc_file {
    char text[8192];
};

void process_tree_deinit(struct process_tree *tree)
{
    VEC_DEINIT(&tree->members);
}

/** A process may end at any moment, so a failure only means that it is not there. */
static bool read_proc_file(pid_t pid, const char *name, struct proc_file *ret)
{
    snprintf(ret->text, sizeof(ret->text), "/proc/%ld/%s", (long)pid, name);
    int fd = open(ret->text, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return false;

    ssize_t length = read(fd, ret->text, sizeof(ret->text) - 1);
    close(fd);
    ret->text[MAX(length, 0)] = '\0';
    return length > 0;
}

/** `heading` has the newline before it and the colon after it. */
static uint64_t number_after(const struct proc_file *file, const char *heading, int base)
{
    const char *line = strstr(file->text, heading);
    return line ? strtoull(line + strlen(heading), NULL, base) : 0;
}

static bool read_stat(pid_t pid, struct process *ret)
{
    struct proc_file file;
    if (!read_proc_file(pid, "stat", &file))
        return false;

    /* The name may hold brackets and spaces of its own. */
    const char *name = strchr(file.text, '('), *end = strrchr(file.text, ')');
    if (!name || !end || end < name)
        return false;

    uint64_t fields[STAT_RESIDENT_PAGES + 1];
    struct slice rest = slice_trim(slice_of(end + 1));
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        fields[i] = strtoull(slice_split(&rest, ' ').data, NULL, 10);

    uint64_t page = (uint64_t)sysconf(_SC_PAGESIZE), rss = fields[STAT_RESIDENT_PAGES] * page;
    *ret = (struct process){pid, (pid_t)fields[STAT_PARENT], fields[STAT_START_TIME],
                            .has_memory = fields[STAT_VIRTUAL_SIZE] > 0,
                            .now = {rss, rss, rss, fields[STAT_MINOR_FAULTS] * page}};
    snprintf(ret->name, sizeof(ret->name), "%.*s", (int)(end - name - 1), name + 1);
    return true;
}

/** Tries again, because reading the file fails while the process calls exec(). */
static void read_pss(struct process *process)
{
    struct proc_file file;
    for (int tries = 0; tries < MAX_TRIES && process->has_memory && !process->has_pss; tries++) {
        struct process later;
        process->has_pss = read_proc_file(process->pid, "smaps_rollup", &file);
        process->has_memory = read_stat(process->pid, &later) && later.has_memory;
        if (process->has_memory)
            process->now = later.now;
    }
    if (!process->has_pss)
        return;

    process->now.rss = number_after(&file, "\nRss:", 10) << 10;
    process->now.pss = number_after(&file, "\nPss:", 10) << 10;
    process->now.own =
        (number_after(&file, "\nPrivate_Clean:", 10) + number_after(&file, "\nPrivate_Dirty:", 10))
        << 10;
}

static int compare_pids(const void *left, const void *right)
{
    return COMPARE(((const struct process *)left)->pid, ((const struct process *)right)->pid);
}

static const struct process *find_process(const struct process_tree *tree, pid_t pid)
{
    if (!tree->members.count)
        return NULL;
    return bsearch(&(struct process){.pid = pid}, tree->members.items, tree->members.count,
                   sizeof(struct process), compare_pids);
}

static struct error *add_process(struct process_tree *all, pid_t pid)
{
    struct process process;
    return read_stat(pid, &process) ? VEC_PUSH(&all->members, process) : NULL;
}

static struct error *list_processes(struct process_tree *all)
{
    DIR *directory = opendir("/proc");
    if (!directory)
        return error_advise(error_from_errno("open /proc", errno), "watch needs Linux");

    struct error *err = add_process(all, all->root);
    for (const struct dirent *entry; !err && !all->is_alone && (entry = readdir(directory));) {
        pid_t pid = (pid_t)strtol(entry->d_name, NULL, 10);
        if (pid && pid != all->root && pid != getpid())
            err = add_process(all, pid);
    }
    closedir(directory);
    VEC_SORT(&all->members, compare_pids);
    return err;
}

static void match_with_earlier(const struct process_tree *earlier, struct process *process)
{
    const struct process *known = find_process(earlier, process->pid);
    process->is_new = !known || known->start_time != process->start_time;
    process->is_member = !process->is_new ||
                         (process->pid == earlier->root && !earlier->members.count) ||
                         (earlier->has_orphans && process->parent == getpid());
    if (!process->is_new) {
        process->before = known->now;
        process->first_rss = known->first_rss;
        process->copied = known->copied;
        return;
    }

    const struct process *parent = find_process(earlier, process->parent);
    parent = parent ? parent : find_process(earlier, earlier->root);
    process->inherited = parent ? parent->now.rss : 0;
}

/** Pids wrap around, so a child can come before its parent. */
static void add_descendants(struct process_tree *all)
{
    for (bool has_grown = true; has_grown;) {
        has_grown = false;
        for (size_t i = 0; i < all->members.count; i++) {
            struct process *process = &all->members.items[i];
            const struct process *parent = find_process(all, process->parent);
            if (!process->is_member && parent && parent->is_member)
                has_grown = process->is_member = true;
        }
    }
}

/** Returns how many of them are not new. */
static size_t keep_living_members(struct process_tree *all)
{
    size_t count = 0, known = 0;
    for (size_t i = 0; i < all->members.count; i++) {
        struct process process = all->members.items[i];
        if (process.is_member)
            read_pss(&process);
        if (process.is_member && process.has_memory) {
            all->members.items[count++] = process;
            known += !process.is_new;
        }
    }
    all->members.count = count;
    return known;
}

struct error *process_tree_update(struct process_tree *tree, const struct process **ret)
{
    struct process_tree all = {tree->root, tree->is_alone, .has_orphans = tree->has_orphans};
    struct error *err = list_processes(&all);
    for (size_t i = 0; i < all.members.count; i++)
        match_with_earlier(tree, &all.members.items[i]);
    add_descendants(&all);
    all.has_lost_member = keep_living_members(&all) < tree->members.count;

    struct process_tree earlier = *tree;
    *tree = all;
    process_tree_deinit(&earlier);
    *ret = find_process(tree, tree->root);
    return err;
}

void adopt_orphans(void)
{
#ifdef __linux__
    prctl(PR_SET_CHILD_SUBREAPER, 1UL, 0UL, 0UL, 0UL);
#endif
}

bool process_handles_signal(pid_t pid, int number)
{
    struct proc_file file;
    if (!read_proc_file(pid, "status", &file))
        return false;
    return (number_after(&file, "\nSigCgt:", 16) >> (number - 1)) & 1;
}

uint64_t process_memory_limit(pid_t pid)
{
    char groups_path[48];
    snprintf(groups_path, sizeof(groups_path), "/proc/%ld/cgroup", (long)pid);
    return cgroup_memory_limit(groups_path, "/proc/self/mountinfo");
}
