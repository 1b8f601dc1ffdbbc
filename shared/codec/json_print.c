// Prints straight from the value: a jansson tree in between would cost more than the request's
// rules do, and would print 0.1 as 0.10000000000000001.
#include "codec/json.h"

#include "base/decimal.h"
#include "codec/decode.h"
#include "codec/object.h"
#include "codec/scan.h"
#include "umpire/base.h"

#include <inttypes.h>
#include <math.h>
#include <sodium.h>

// Returns the bytes that it used.
static size_t print_special(um_buffer *out, um_text rest) {
    char c = rest.data[0];
    size_t size = um_utf8_character_size(rest);
    if (size > 1)
        um_buffer_append(out, rest.data, size);
    else if (size == 0)
        um_buffer_append_string(out, "\\ufffd");
    else if (c == '"' || c == '\\' || c == '\n')
        um_buffer_append(out, (char[]){'\\', (char)(c == '\n' ? 'n' : c)}, 2);
    else
        um_buffer_printf(out, "\\u%04x", (unsigned)c);
    return size ? size : 1;
}

void um_json_print_string(um_buffer *out, um_text text) {
    um_buffer_append_byte(out, '"');
    for (size_t at = 0; at < text.size;) {
        size_t plain = json_plain_size(text.data + at, text.size - at);
        um_buffer_append(out, text.data + at, plain);
        at += plain;
        if (at < text.size)
            at += print_special(out, (um_text){text.data + at, text.size - at});
    }
    um_buffer_append_byte(out, '"');
}

// As "%.15g" would, but several times as fast. False unless it has at most four decimals.
static bool print_short_number(um_buffer *out, double number) {
    enum { SCALE = 10000 };
    double size = fabs(number);
    int64_t scaled = size < 1e9 ? (int64_t)(size * SCALE + 0.5) : 0;
    if (scaled == 0 || (double)scaled / SCALE != size)
        return false;
    if (number < 0)
        um_buffer_append_byte(out, '-');
    um_buffer_append_int(out, scaled / SCALE);
    if (scaled % SCALE > 0)
        um_buffer_append_byte(out, '.');
    for (int64_t rest = scaled % SCALE * 10; rest > 0; rest = rest % SCALE * 10)
        um_buffer_append_byte(out, (char)('0' + rest / SCALE));
    return true;
}

// With the fewest digits that read back as the same number.
static void print_number(um_buffer *out, double number) {
    if (print_short_number(out, number))
        return;
    decimal_text digits = {"null"};
    for (int precision = 15; isfinite(number) && precision <= 17; precision++) {
        digits = decimal_format(number, precision);
        if (decimal_parse(digits.string) == number)
            break;
    }
    um_buffer_append_string(out, digits.string);
    // Past 2^53 a float is no integer to um_is_int, and must not read back as one.
    if (isfinite(number) && fabs(number) > 0x1p53 && !strchr(digits.string, 'e'))
        um_buffer_append_string(out, ".0");
}

static void print_base64(um_buffer *out, um_text bytes) {
    size_t size = sodium_base64_encoded_len(bytes.size, sodium_base64_VARIANT_ORIGINAL);
    um_buffer_append_byte(out, '"');
    sodium_bin2base64(um_buffer_reserve(out, size), size, (const unsigned char *)bytes.data,
                      bytes.size, sodium_base64_VARIANT_ORIGINAL);
    out->size += size - 1;
    um_buffer_append_byte(out, '"');
}

static void print_container(um_buffer *out, const um_value *container, bool is_map) {
    um_buffer_append_byte(out, is_map ? '{' : '[');
    for (size_t i = 0, count = um_count(container); i < count; i++) {
        if (i > 0)
            um_buffer_append_byte(out, ',');
        if (is_map) {
            um_json_print_string(out, um_key_at(container, i));
            um_buffer_append_byte(out, ':');
        }
        um_json_print(out, um_at(container, i));
    }
    um_buffer_append_byte(out, is_map ? '}' : ']');
}

void um_json_print(um_buffer *out, const um_value *value) {
    switch (um_type_of(value)) {
    case UM_NIL:
        um_buffer_append_string(out, "null");
        break;
    case UM_BOOL:
        um_buffer_append_string(out, um_bool(value, false) ? "true" : "false");
        break;
    case UM_INT:
        um_buffer_append_int(out, um_int(value, 0));
        break;
    case UM_FLOAT:
        if (decode_wide_int(value))
            um_buffer_printf(out, "%" PRIu64, decode_wide_int(value));
        else
            print_number(out, um_number(value, 0));
        break;
    case UM_STRING:
        um_json_print_string(out, um_string(value));
        break;
    case UM_BYTES:
        print_base64(out, um_string(value));
        break;
    case UM_ARRAY:
    case UM_MAP:
        print_container(out, value, um_type_of(value) == UM_MAP);
        break;
    }
}

static bool print_next(um_buffer *out, um_text *rest, bool is_key, int depth) {
    scan_header header;
    if (!scan_read_header(*rest, &header))
        return false;
    um_text own_bytes = {rest->data, header.size};
    *rest = (um_text){rest->data + header.size, rest->size - header.size};
    if (!header.is_container) {
        um_value scalar;
        scan_read_scalar(own_bytes, &scalar);
        if (is_key)
            um_json_print_string(out, um_string(&scalar));
        else
            um_json_print(out, &scalar);
        return true;
    }
    if (is_key || depth == WRITER_DEPTH_MAX)
        return false;
    um_buffer_append_byte(out, header.is_map ? '{' : '[');
    for (uint64_t i = 0; i < header.children; i++) {
        if (i > 0)
            um_buffer_append_byte(out, header.is_map && i % 2 ? ':' : ',');
        // Boards are mostly arrays of small integers, each of which is its own byte.
        if (!header.is_map && rest->size > 0 && (int8_t)*rest->data >= 0) {
            um_buffer_append_int(out, *rest->data++);
            rest->size--;
            continue;
        }
        if (!print_next(out, rest, header.is_map && i % 2 == 0, depth + 1))
            return false;
    }
    um_buffer_append_byte(out, header.is_map ? '}' : ']');
    return true;
}

bool json_print_encoded(um_buffer *out, um_text encoded) {
    return print_next(out, &encoded, false, 0) && encoded.size == 0;
}
