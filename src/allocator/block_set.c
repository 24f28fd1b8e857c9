#include "allocator/block_set.h"

#include <stddef.h>

static bool is_before(struct block_key a, struct block_key b)
{
    if (a.size != b.size)
        return a.size < b.size;
    return a.serial != b.serial ? a.serial < b.serial : a.address < b.address;
}

void block_set_add(struct block_set *set, struct simulated_block *block)
{
    struct simulated_block **link = &set->root;
    while (*link && (*link)->priority > block->priority)
        link = is_before(block->key, (*link)->key) ? &(*link)->left : &(*link)->right;

    /* It takes the place of a subtree, which is divided between its two sides. */
    struct simulated_block *rest = *link, **left = &block->left, **right = &block->right;
    *link = block;
    while (rest) {
        if (is_before(rest->key, block->key)) {
            *left = rest;
            left = &rest->right;
            rest = rest->right;
        } else {
            *right = rest;
            right = &rest->left;
            rest = rest->left;
        }
    }
    *left = *right = NULL;
}

void block_set_remove(struct block_set *set, const struct simulated_block *block)
{
    struct simulated_block **link = &set->root;
    while (*link != block)
        link = is_before(block->key, (*link)->key) ? &(*link)->left : &(*link)->right;

    struct simulated_block *left = block->left, *right = block->right;
    while (left && right) {
        if (left->priority > right->priority) {
            *link = left;
            link = &left->right;
            left = left->right;
        } else {
            *link = right;
            link = &right->left;
            right = right->left;
        }
    }
    *link = left ? left : right;
}

struct simulated_block *block_set_at_least(const struct block_set *set, uint64_t size)
{
    struct simulated_block *found = NULL;
    for (struct simulated_block *block = set->root; block;) {
        bool is_enough = block->key.size >= size;
        found = is_enough ? block : found;
        block = is_enough ? block->left : block->right;
    }
    return found;
}

struct simulated_block *block_set_after(const struct block_set *set, struct block_key key)
{
    struct simulated_block *found = NULL;
    for (struct simulated_block *block = set->root; block;) {
        bool is_after = is_before(key, block->key);
        found = is_after ? block : found;
        block = is_after ? block->left : block->right;
    }
    return found;
}

struct simulated_block *block_set_before(const struct block_set *set, struct block_key key)
{
    struct simulated_block *found = NULL;
    for (struct simulated_block *block = set->root; block;) {
        bool is_earlier = is_before(block->key, key);
        found = is_earlier ? block : found;
        block = is_earlier ? block->right : block->left;
    }
    return found;
}
