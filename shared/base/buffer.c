#include "base/buffer.h"

#include "base/memory.h"

#include <stdio.h>
#include <stdlib.h>

enum { FIRST_BYTES = 64, KEPT_BYTES_MAX = 256 * 1024 };

void buffer_fini(buffer *self) {
    free(self->data);
    *self = (buffer){0};
}

void buffer_clear(buffer *self) {
    if (self->capacity > KEPT_BYTES_MAX)
        buffer_fini(self);
    self->size = 0;
}

void buffer_grow(buffer *self, size_t extra) {
    ENSURE(extra < SIZE_MAX / 4 - self->size);
    size_t capacity = self->capacity ? self->capacity : FIRST_BYTES;
    while (capacity <= self->size + extra)
        capacity *= 2;
    self->data = memory_resize(self->data, capacity, 1);
    self->capacity = capacity;
}

void buffer_vprintf(buffer *self, const char *format, va_list arguments) {
    va_list measuring;
    va_copy(measuring, arguments);
    int size = vsnprintf(NULL, 0, format, measuring);
    va_end(measuring);
    ENSURE(size >= 0);
    self->size += vsnprintf(buffer_reserve(self, size + 1), size + 1, format, arguments);
}

void buffer_printf(buffer *self, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    buffer_vprintf(self, format, arguments);
    va_end(arguments);
}

// By hand, because every Redis argument and JSON number passes here and printf is slow.
void buffer_append_int(buffer *self, int64_t number) {
    char digits[20];
    size_t first = sizeof digits;
    uint64_t rest = number < 0 ? -(uint64_t)number : (uint64_t)number;
    do {
        digits[--first] = (char)('0' + rest % 10);
        rest /= 10;
    } while (rest > 0);
    if (number < 0)
        digits[--first] = '-';
    buffer_append(self, digits + first, sizeof digits - first);
}

const char *buffer_string(buffer *self) {
    *buffer_reserve(self, 1) = '\0';
    return self->data;
}
