/* The memory limit of a process's control group, in cgroup v2 and v1. */
#pragma once

#include <stdint.h>

/**
 * The lowest limit of its cgroup and those above, in bytes; 0 if there is none, or it cannot be
 * read. The paths are those of the process's /proc/PID/cgroup and of /proc/self/mountinfo.
 */
uint64_t cgroup_memory_limit(const char *groups_path, const char *mounts_path);
