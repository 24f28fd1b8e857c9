/*
 * Stands in for malloc() in the whole program, its libraries included.
 *
 *   FAIL_ALLOCATION=N    fails the Nth allocation, counting from 1
 *   FAIL_ALLOCATION=N+   and every one after it
 *   FAIL_ALLOCATION=0    fails none, and prints their number at the end
 */
#include <errno.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): their makers' names */
void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *old, size_t size);

/* Present under AddressSanitizer, which must see every allocation. */
__attribute__((weak)) void *__interceptor_malloc(size_t size);
__attribute__((weak)) void *__interceptor_calloc(size_t count, size_t size);
__attribute__((weak)) void *__interceptor_realloc(void *old, size_t size);
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

static atomic_ulong allocation_count;
static unsigned long failing;
static bool keeps_failing;

/* Only on the first thread: AddressSanitizer dies if an allocation fails as it sets up another. */
static _Thread_local bool is_counting;

__attribute__((constructor)) static void begin(void)
{
    const char *setting = getenv("FAIL_ALLOCATION");
    char *end;
    if (!setting)
        return;
    failing = strtoul(setting, &end, 10);
    keeps_failing = *end == '+';
    is_counting = true;
}

__attribute__((destructor)) static void end(void)
{
    if (is_counting && !failing)
        fprintf(stderr, "allocations: %lu\n", atomic_load(&allocation_count));
    is_counting = false;
}

static bool should_fail(void)
{
    if (!is_counting)
        return false;

    unsigned long number = ++allocation_count;
    if (!failing || (number != failing && !(keeps_failing && number > failing)))
        return false;
    errno = ENOMEM;
    return true;
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): the C library's are reserved */
void *malloc(size_t size)
{
    if (should_fail())
        return NULL;
    return (__interceptor_malloc ? __interceptor_malloc : __libc_malloc)(size);
}

void *calloc(size_t count, size_t size)
{
    if (should_fail())
        return NULL;
    return (__interceptor_calloc ? __interceptor_calloc : __libc_calloc)(count, size);
}

void *realloc(void *old, size_t size)
{
    if (should_fail())
        return NULL;
    return (__interceptor_realloc ? __interceptor_realloc : __libc_realloc)(old, size);
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
