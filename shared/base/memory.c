#include "base/memory.h"

#include "base/log.h"

#include <stdlib.h>
#include <string.h>

void ensure_failed(const char *condition, const char *file, int line) {
    log_error("%s:%d: expected %s", file, line, condition);
    abort();
}

void *memory_new(size_t count, size_t size) {
    void *memory = calloc(count ? count : 1, size ? size : 1);
    ENSURE(memory != NULL);
    return memory;
}

void *memory_resize(void *memory, size_t count, size_t size) {
    void *resized = reallocarray(memory, count ? count : 1, size ? size : 1);
    ENSURE(resized != NULL);
    return resized;
}

char *memory_copy(const void *data, size_t size) {
    char *copy = memory_resize(NULL, size + 1, 1);
    if (size > 0)
        memcpy(copy, data, size);
    copy[size] = '\0';
    return copy;
}
