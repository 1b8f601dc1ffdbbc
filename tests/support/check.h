// cmocka, and assertions on values that print the whole value when they fail.
#ifndef SUPPORT_CHECK_H
#define SUPPORT_CHECK_H

#include "umpire/value.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

// Every key in the expected JSON must be there and match, at any depth. Arrays match item by item.
#define assert_matches(value, ...) check_matches(__FILE__, __LINE__, value, __VA_ARGS__)
#define assert_success(reply) assert_matches(reply, "{\"status\":\"success\"}")
#define assert_refused(reply, code) \
    assert_matches(reply, "{\"status\":\"fail\",\"code\":\"%s\"}", code)
#define assert_contains(text, part) check_contains(__FILE__, __LINE__, text, part)

void check_matches(const char *file, int line, const um_value *value, const char *json_format, ...)
    __attribute__((format(printf, 4, 5)));
void check_contains(const char *file, int line, um_text text, const char *part);

// A seeded generator for property tests: uniform enough below `bound`.
uint64_t check_random(uint64_t *state, uint64_t bound);

#endif
