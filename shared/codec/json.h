// Between JSON text and msgpack.
#ifndef CODEC_JSON_H
#define CODEC_JSON_H

#include "base/arena.h"
#include "base/problem.h"
#include "codec/writer.h"

// Adds one JSON value to the writer. Repeated keys, invalid UTF-8 and deep nesting are refused,
// and a syntax error is given with its line and column. On failure, clear the writer. An integer is
// exact if msgpack can hold it, and otherwise becomes a float.
bool json_to_msgpack(um_text json, um_writer *out, const char *key, problem *why) UM_MUST_USE;
// The same by jansson alone: what json_quick_convert falls back on, and is tested against.
bool json_thorough_convert(um_text json, um_writer *out, const char *key, problem *why) UM_MUST_USE;
// Likewise, as a value that lives wholly in the arena.
const um_value *json_parse(arena *memory, um_text json, problem *why) UM_MUST_USE;
// Appends compact JSON. Bytes become base64, NaN becomes null, and bad UTF-8 becomes U+FFFD.
void json_print(buffer *out, const um_value *value);
// The same text straight from msgpack, with no tree in between. Safe on any bytes: false means
// that they are not one value, and then what it has appended is of no use.
bool json_print_encoded(buffer *out, um_text encoded) UM_MUST_USE;
void json_print_string(buffer *out, um_text text);

#endif
