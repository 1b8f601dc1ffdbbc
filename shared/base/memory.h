// Allocation that cannot fail, and assertions that stay on. Both end the process, which is safe:
// nothing is acknowledged before it is stored, and a supervisor starts a new one.
#ifndef BASE_MEMORY_H
#define BASE_MEMORY_H

#include <stddef.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define CONTAINER_OF(pointer, type, member) \
    ((type *)(void *)((char *)(pointer)-offsetof(type, member)))

// For our own bugs only. Nothing that a peer sends may reach one.
#define ENSURE(condition) ((condition) ? (void)0 : ensure_failed(#condition, __FILE__, __LINE__))
_Noreturn void ensure_failed(const char *condition, const char *file, int line);

// Zeroed. Release with free().
void *memory_new(size_t count, size_t size) __attribute__((returns_nonnull));
void *memory_resize(void *memory, size_t count, size_t size) __attribute__((returns_nonnull));
// A terminated copy. Release with free().
char *memory_copy(const void *data, size_t size) __attribute__((returns_nonnull));

#endif
