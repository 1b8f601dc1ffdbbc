// Reading and writing the values that payloads, replies, documents and content are made of.
#ifndef UMPIRE_VALUE_H
#define UMPIRE_VALUE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

// Borrowed bytes, with no terminator. Print them with "%.*s" and UM_PRINT(text).
typedef struct {
    const char *data;
    size_t size;
} um_text;

#define UM_PRINT(text) (int)(text).size, (text).data

um_text um_text_of(const char *string);
bool um_text_equal(um_text a, um_text b);

// A value is always borrowed. Every reader accepts NULL, and a value of another type, and then
// returns NULL, zero, empty text or the fallback, so that look-ups can be chained.
typedef struct um_value um_value;

typedef enum { UM_NIL, UM_BOOL, UM_INT, UM_FLOAT, UM_STRING, UM_BYTES, UM_ARRAY, UM_MAP } um_type;

um_type um_type_of(const um_value *value);
// NULL when the key is absent or holds nil.
const um_value *um_get(const um_value *map, const char *key);
const um_value *um_find(const um_value *map, um_text key);
// The items of an array, or the entries of a map.
size_t um_count(const um_value *container);
const um_value *um_at(const um_value *container, size_t index);
um_text um_key_at(const um_value *map, size_t index);

// A float with no fraction counts as an integer, since many clients have only one kind of number.
bool um_is_int(const um_value *value);
int64_t um_int(const um_value *value, int64_t fallback);
double um_number(const um_value *value, double fallback);
bool um_bool(const um_value *value, bool fallback);
// The contents of a string or of bytes.
um_text um_string(const um_value *value);
bool um_is(const um_value *value, const char *string);

// A writer adds to the container opened last. Pass a key inside a map, and NULL inside an array.
typedef struct um_writer um_writer;

void um_put_nil(um_writer *writer, const char *key);
void um_put_bool(um_writer *writer, const char *key, bool value);
void um_put_int(um_writer *writer, const char *key, int64_t value);
void um_put_number(um_writer *writer, const char *key, double value);
void um_put_string(um_writer *writer, const char *key, const char *string);
void um_put_text(um_writer *writer, const char *key, um_text text);
void um_put_bytes(um_writer *writer, const char *key, const void *data, size_t size);
void um_put_value(um_writer *writer, const char *key, const um_value *value);
// Writes a key that has no terminator. The next value then takes NULL as its key.
void um_put_key(um_writer *writer, um_text key);
void um_open_map(um_writer *writer, const char *key);
void um_open_array(um_writer *writer, const char *key);
void um_close(um_writer *writer);

#ifdef __cplusplus
}
#endif

#endif
