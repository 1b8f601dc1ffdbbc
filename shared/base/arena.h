// Memory that is released all at once. Decoded values live in one.
#ifndef BASE_ARENA_H
#define BASE_ARENA_H

#include "umpire/value.h"

typedef struct msgpack_zone arena;

arena *arena_new(void);
void arena_destroy(arena **self);
void arena_clear(arena *self);
// Zeroed.
void *arena_alloc(arena *self, size_t count, size_t size) __attribute__((returns_nonnull));
// The copy has a terminator.
um_text arena_copy(arena *self, um_text text);

#endif
