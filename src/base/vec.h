/*
 * Growable arrays of any type. A zeroed vector is empty. Growth moves the items. The macros
 * evaluate `vec` more than once; those that can fail give a `struct error *`.
 */
#pragma once

#include "base/error.h"

#include <stdlib.h>
#include <string.h>

#define VEC(type)                                                                                  \
    struct {                                                                                       \
        type *items; /* NOLINT(bugprone-macro-parentheses): a type cannot have them */             \
        size_t count;                                                                              \
        size_t capacity;                                                                           \
    }

/** Makes room for `extra` more items. */
#define VEC_RESERVE(vec, extra)                                                                    \
    ((vec)->capacity - (vec)->count >= (extra)                                                     \
         ? NULL                                                                                    \
         : vec_grow(&(vec)->items, &(vec)->capacity, (vec)->count, (extra),                        \
                    sizeof(*(vec)->items)))

#define VEC_PUSH(vec, ...)                                                                         \
    (VEC_RESERVE(vec, 1) ? error_no_memory()                                                       \
                         : ((vec)->items[(vec)->count] = (__VA_ARGS__), (vec)->count++, NULL))

/** Adds the items of `other`, a vector of the same type of item. */
#define VEC_APPEND(vec, other)                                                                     \
    (!(other)->count                    ? NULL                                                     \
     : VEC_RESERVE(vec, (other)->count) ? error_no_memory()                                        \
                                        : (memcpy((vec)->items + (vec)->count, (other)->items,     \
                                                  (other)->count * sizeof(*(vec)->items)),         \
                                           (vec)->count += (other)->count, NULL))

#define VEC_LAST(vec) ((vec)->items[(vec)->count - 1])

#define VEC_SORT(vec, compare)                                                                     \
    ((vec)->count ? qsort((vec)->items, (vec)->count, sizeof(*(vec)->items), compare) : (void)0)

#define VEC_DEINIT(vec)                                                                            \
    (free((vec)->items), (vec)->items = NULL, (vec)->count = (vec)->capacity = 0)

/** The slow path of VEC_RESERVE. `items` is the address of the vector's pointer. */
MUST_CHECK struct error *vec_grow(void *items, size_t *capacity, size_t count, size_t extra,
                                  size_t item_size);

/** Sets `*pointer` to `count` zeroed items, which the caller frees. */
#define ALLOCATE(pointer, count)                                                                   \
    ((*(pointer) = allocate_zeroed(count, sizeof(**(pointer)))) ? NULL : error_no_memory())

/** calloc(), but NULL always means that there is no memory. */
void *allocate_zeroed(size_t count, size_t item_size);

/** Frees a local pointer, or a local vector, when it leaves its scope. */
#define AUTO_FREE CLEANUP(free_pointer_at)

static inline void free_pointer_at(const void *variable)
{
    void *pointer;
    memcpy(&pointer, variable, sizeof(pointer));
    free(pointer);
}
