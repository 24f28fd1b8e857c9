#include "allocator/block_set.h"

#include <stddef.h>

/** It has no branch, as none could be predicted. */
static bool is_before(struct block_key a, struct block_key b)
{
    bool wins_tie = (a.serial < b.serial) | ((a.serial == b.serial) & (a.address < b.address));
    return (a.size < b.size) | ((a.size == b.size) & wins_tie);
}

/** With one multiplication, blocks at some even spacings would make a deep tree. */
static uint32_t priority_of(uint64_t address)
{
    const uint64_t odd = 0x9E3779B97F4A7C15U;
    uint64_t mixed = address * odd;
    return (uint32_t)((mixed ^ mixed >> 32) * odd >> 32);
}

static void attach(struct simulated_block **link, struct simulated_block *block)
{
    *link = block;
    block->link = link;
}

void block_set_add(struct block_set *set, struct simulated_block *block)
{
    block->priority = priority_of(block->key.address);
    struct simulated_block **link = &set->root;
    while (*link && (*link)->priority > block->priority)
        link = &(*link)->children[is_before((*link)->key, block->key)];

    /* It takes the place of a subtree, which is divided between its two sides. */
    struct simulated_block *rest = *link, **ends[] = {&block->children[0], &block->children[1]};
    attach(link, block);
    while (rest) {
        bool side = is_before(block->key, rest->key);
        attach(ends[side], rest);
        ends[side] = &rest->children[!side];
        rest = rest->children[!side];
    }
    *ends[0] = *ends[1] = NULL;
}

void block_set_remove(const struct simulated_block *block)
{
    struct simulated_block **link = block->link;
    struct simulated_block *left = block->children[0], *right = block->children[1];
    while (left && right) {
        if (left->priority > right->priority) {
            attach(link, left);
            link = &left->children[1];
            left = *link;
        } else {
            attach(link, right);
            link = &right->children[0];
            right = *link;
        }
    }
    *link = left ? left : right;
    if (*link)
        (*link)->link = link;
}

struct simulated_block *block_set_first(const struct block_set *set)
{
    struct simulated_block *block = set->root;
    while (block && block->children[0])
        block = block->children[0];
    return block;
}

struct simulated_block *block_set_at_least(const struct block_set *set, uint64_t size)
{
    struct simulated_block *found = NULL;
    for (struct simulated_block *block = set->root; block;) {
        bool is_enough = block->key.size >= size;
        found = is_enough ? block : found;
        block = block->children[!is_enough];
    }
    return found;
}

struct simulated_block *block_set_after(const struct block_set *set, struct block_key key)
{
    struct simulated_block *found = NULL;
    for (struct simulated_block *block = set->root; block;) {
        bool is_after = is_before(key, block->key);
        found = is_after ? block : found;
        block = block->children[!is_after];
    }
    return found;
}

struct simulated_block *block_set_before(const struct block_set *set, struct block_key key)
{
    struct simulated_block *found = NULL;
    for (struct simulated_block *block = set->root; block;) {
        bool is_earlier = is_before(block->key, key);
        found = is_earlier ? block : found;
        block = block->children[is_earlier];
    }
    return found;
}
