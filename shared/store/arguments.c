#include "store/arguments.h"

#include <stdlib.h>

static void add_length(buffer *out, char mark, size_t length) {
    buffer_append_byte(out, mark);
    buffer_append_int(out, (int64_t)length);
    buffer_append(out, "\r\n", 2);
}

void store_arguments_add(store_arguments *self, um_text argument) {
    add_length(&self->encoded, '$', argument.size);
    buffer_append(&self->encoded, argument.data, argument.size);
    buffer_append(&self->encoded, "\r\n", 2);
    self->count++;
}

void store_arguments_add_int(store_arguments *self, int64_t argument) {
    char digits[24];
    buffer text = {.data = digits, .capacity = sizeof digits};
    buffer_append_int(&text, argument);
    store_arguments_add(self, buffer_text(&text));
}

void store_arguments_clear(store_arguments *self) {
    self->encoded.size = 0;
    self->count = 0;
}

void store_arguments_fini(store_arguments *self) {
    buffer_fini(&self->encoded);
    self->count = 0;
}

void arguments_begin_command(store_arguments *self, size_t count) {
    store_arguments_clear(self);
    add_length(&self->encoded, '*', count);
}

um_text arguments_take(um_text *encoded) {
    if (encoded->size == 0)
        return um_text_of("");
    char *digits_end;
    size_t size = strtoul(encoded->data + strlen("$"), &digits_end, 10);
    um_text argument = {digits_end + strlen("\r\n"), size};
    const char *next = argument.data + size + strlen("\r\n");
    *encoded = (um_text){next, encoded->data + encoded->size - next};
    return argument;
}
