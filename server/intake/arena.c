#include "server/intake/arena.h"

#include <jansson.h>
#include <stdalign.h>
#include <stdlib.h>

#define BLOCK_BYTES 49152U

typedef struct Block {
    struct Block *next;
    alignas(max_align_t) char bytes[];
} Block;

static _Thread_local Arena *current;

static void *allocate(size_t size) {
    Arena *arena = current;
    if (!arena)
        return allocated(malloc(size)); /* jansson would take a NULL for bad input, or leave a field out */
    size = (size + alignof(max_align_t) - 1) / alignof(max_align_t) * alignof(max_align_t);
    if (size > arena->left || !arena->blocks) {
        arena->left = (size_t)max_u64(size, BLOCK_BYTES);
        Block *block = allocated(malloc(sizeof *block + arena->left));
        block->next = arena->blocks;
        arena->blocks = block;
    }
    arena->left -= size;
    return arena->blocks->bytes + arena->left;
}

static void release(void *pointer) {
    if (!current)
        free(pointer);
}

void arena_install(void) {
    json_set_alloc_funcs(allocate, release);
}

void arena_enter(Arena *arena) {
    current = arena;
}

void arena_leave(void) {
    current = NULL;
}

void arena_free(Arena *arena) {
    for (Block *block = arena->blocks, *next = NULL; block; block = next) {
        next = block->next;
        free(block);
    }
    *arena = (Arena){0};
}
