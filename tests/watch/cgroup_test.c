/* Each test makes up a tree of cgroups in a temporary folder, which is its working directory. */
#include "support.h"
#include "watch/cgroup.h"

#include <ftw.h>
#include <sys/stat.h>
#include <unistd.h>

#define V2_MOUNT "30 25 0:26 / v2 rw,nosuid shared:4 - cgroup2 cgroup2 rw,nsdelegate\n"
#define V1_MOUNT "31 25 0:27 / v1 rw - cgroup cgroup rw,cpu,memory\n"
#define V1_UNLIMITED "9223372036854771712\n"

static char folder[] = "/tmp/memviz-cgroup-XXXXXX";

static void enter_folder(void)
{
    cr_assert(mkdtemp(folder) && chdir(folder) == 0);
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status, (void)kind, (void)place;
    return remove(path);
}

static void remove_folder(void)
{
    nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

TestSuite(cgroup, .init = enter_folder, .fini = remove_folder);

static void put(const char *path, const char *text)
{
    for (const char *slash = strchr(path, '/'); slash; slash = strchr(slash + 1, '/')) {
        char parent[100];
        snprintf(parent, sizeof(parent), "%.*s", (int)(slash - path), path);
        mkdir(parent, 0700);
    }
    FILE *file = fopen(path, "w");
    cr_assert(file && fputs(text, file) >= 0 && fclose(file) == 0);
}

static uint64_t limit_of(const char *groups, const char *mounts)
{
    put("groups", groups);
    put("mounts", mounts);
    return cgroup_memory_limit("groups", "mounts");
}

Test(cgroup, the_lowest_limit_up_the_hierarchy_counts)
{
    put("v2/slurm/memory.max", "9000\n");
    put("v2/slurm/job/memory.max", "5000\n");
    put("v2/slurm/job/step/memory.max", "max\n");
    put("v2/slurm/job/step/task/memory.max", "7000\n");
    put("v2/slurm/other/memory.max", "1000\n");
    cr_expect_eq(limit_of("0::/slurm/job/step/task\n", V2_MOUNT), 5000);
    cr_expect_eq(limit_of("0::/slurm\n", V2_MOUNT), 9000);
    cr_expect_eq(limit_of("0::/\n", V2_MOUNT), 0);
}

Test(cgroup, a_container_sees_its_own_group_as_the_root)
{
    put("v2/memory.max", "4000\n");
    cr_expect_eq(limit_of("0::/\n", V2_MOUNT), 4000);
    cr_expect_eq(limit_of("0::/../neighbour\n", V2_MOUNT), 0);
}

Test(cgroup, v1_counts_where_it_has_the_memory_controller)
{
    put("v2/a/memory.max", "1000\n");
    put("v1/memory.limit_in_bytes", V1_UNLIMITED);
    put("v1/a/memory.limit_in_bytes", "3000\n");
    put("v1/a/b/memory.limit_in_bytes", V1_UNLIMITED);
    cr_expect_eq(limit_of("5:pids:/\n4:cpu,memory:/a/b\n0::/a\n", V2_MOUNT V1_MOUNT), 3000);
    cr_expect_eq(limit_of("0::/a\n4:cpu,memory:/\n", V2_MOUNT V1_MOUNT), 0);
    cr_expect_eq(limit_of("0::/a\n5:pids:/b\n", V2_MOUNT V1_MOUNT), 1000);
}

Test(cgroup, a_mount_of_a_part_of_the_hierarchy)
{
    const char *mount = "31 25 0:27 /docker/ab my\\040v1 ro - cgroup cgroup rw,memory\n";
    put("my v1/memory.limit_in_bytes", "6000\n");
    cr_expect_eq(limit_of("4:memory:/docker/ab\n", mount), 6000);
    cr_expect_eq(limit_of("4:memory:/docker/ab/inner\n", mount), 6000);
    cr_expect_eq(limit_of("4:memory:/docker/abc\n", mount), 0);

    put("my v1/memory.stat", "cache 12\nhierarchical_memory_limit 2000\ntotal_cache 12\n");
    cr_expect_eq(limit_of("4:memory:/docker/ab\n", mount), 2000);
}

Test(cgroup, what_cannot_be_read_is_no_limit)
{
    put("v2/memory.max", "lots\n");
    cr_expect_eq(cgroup_memory_limit("absent", "absent"), 0);
    cr_expect_eq(limit_of("0::/\n", V2_MOUNT), 0);
    cr_expect_eq(limit_of("0::/\n", "\n - cgroup2\n"), 0);
    cr_expect_eq(limit_of("nonsense\n", V2_MOUNT), 0);
}
