#include "support/check.h"

#include "codec/decode.h"

static bool matches(const um_value *actual, const um_value *expected) {
    um_type type = um_type_of(expected);
    if (type != UM_MAP && type != UM_ARRAY)
        return decode_fingerprint(actual) == decode_fingerprint(expected);
    if (um_type_of(actual) != type || (type == UM_ARRAY && um_count(actual) != um_count(expected)))
        return false;
    for (size_t i = 0; i < um_count(expected); i++) {
        const um_value *item =
            type == UM_MAP ? um_find(actual, um_key_at(expected, i)) : um_at(actual, i);
        if (!matches(item, um_at(expected, i)))
            return false;
    }
    return true;
}

void check_matches(const char *file, int line, const um_value *value, const char *json_format,
                   ...) {
    um_buffer json = {0};
    va_list arguments;
    va_start(arguments, json_format);
    um_buffer_vprintf(&json, json_format, arguments);
    va_end(arguments);

    um_arena *memory = um_arena_new();
    um_problem why = {""};
    const um_value *expected = um_json_parse(memory, um_buffer_text(&json), &why);
    bool passed = expected && matches(value, expected);
    if (!passed) {
        um_buffer_append_string(&json, "\n but got ");
        um_json_print(&json, value);
        print_error("expected %s %s\n", um_buffer_string(&json), why.text);
    }
    um_arena_destroy(&memory);
    um_buffer_fini(&json);
    if (!passed)
        _fail(file, line);
}

void check_contains(const char *file, int line, um_text text, const char *part) {
    if (memmem(text.data, text.size, part, strlen(part)))
        return;
    print_error("expected \"%s\" in \"%.*s\"\n", part, UM_PRINT(text));
    _fail(file, line);
}

// SplitMix64.
uint64_t check_random(uint64_t *state, uint64_t bound) {
    uint64_t mixed = *state += 0x9e3779b97f4a7c15;
    mixed = (mixed ^ mixed >> 30) * 0xbf58476d1ce4e5b9;
    mixed = (mixed ^ mixed >> 27) * 0x94d049bb133111eb;
    return (mixed ^ mixed >> 31) % bound;
}
