#include "base/arena.h"

#include "base/memory.h"

#include <msgpack.h>

enum { FIRST_CHUNK_BYTES = 32 * 1024 };

arena *arena_new(void) {
    arena *self = msgpack_zone_new(FIRST_CHUNK_BYTES);
    ENSURE(self != NULL);
    return self;
}

void arena_destroy(arena **self) {
    msgpack_zone_free(*self);
    *self = NULL;
}

void arena_clear(arena *self) {
    msgpack_zone_clear(self);
}

void *arena_alloc(arena *self, size_t count, size_t size) {
    ENSURE(size == 0 || count < SIZE_MAX / 4 / size);
    void *memory = msgpack_zone_malloc(self, count * size);
    ENSURE(memory != NULL);
    return memset(memory, 0, count * size);
}

um_text arena_copy(arena *self, um_text text) {
    char *copy = msgpack_zone_malloc_no_align(self, text.size + 1);
    ENSURE(copy != NULL);
    if (text.size > 0)
        memcpy(copy, text.data, text.size);
    copy[text.size] = '\0';
    return (um_text){copy, text.size};
}
