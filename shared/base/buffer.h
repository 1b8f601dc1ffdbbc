// A growable run of bytes. A zeroed buffer is an empty one.
#ifndef BASE_BUFFER_H
#define BASE_BUFFER_H

#include "umpire/umpire.h"

#include <stdarg.h>
#include <string.h>

typedef struct {
    char *data;
    size_t size, capacity;
} buffer;

void buffer_fini(buffer *self);
// Empties it, and gives back the memory if one large message had made it grow.
void buffer_clear(buffer *self);
void buffer_grow(buffer *self, size_t extra);
void buffer_printf(buffer *self, const char *format, ...) UM_PRINTF(2, 3);
void buffer_vprintf(buffer *self, const char *format, va_list arguments) UM_PRINTF(2, 0);
void buffer_append_int(buffer *self, int64_t number);
// The contents with a terminator, which is not counted in the size.
const char *buffer_string(buffer *self);

// Room for `extra` more bytes at the end. The caller adds what it used to the size.
static inline char *buffer_reserve(buffer *self, size_t extra) {
    if (self->capacity - self->size <= extra)
        buffer_grow(self, extra);
    return self->data + self->size;
}

static inline void buffer_append(buffer *self, const void *data, size_t size) {
    if (size == 0)
        return;
    memcpy(buffer_reserve(self, size), data, size);
    self->size += size;
}

static inline void buffer_append_byte(buffer *self, char byte) {
    *buffer_reserve(self, 1) = byte;
    self->size++;
}

static inline void buffer_append_string(buffer *self, const char *string) {
    buffer_append(self, string, strlen(string));
}

static inline um_text buffer_text(const buffer *self) {
    return (um_text){self->data ? self->data : "", self->size};
}

#endif
