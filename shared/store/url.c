#include "store/url.h"

#include <sodium.h>
#include <stdlib.h>
#include <string.h>

enum { DEFAULT_PORT = 6379, PORT_MAX = 65535, DATABASE_MAX = 65535 };

static bool skip_prefix(const char **text, const char *prefix) {
    if (strncmp(*text, prefix, strlen(prefix)) != 0)
        return false;
    *text += strlen(prefix);
    return true;
}

// Undoes %XX escapes. A '%' that starts none stands for itself.
static bool copy_part(const char *from, const char *end, char *out, size_t capacity) {
    for (; from < end && capacity > 1; capacity--, out++) {
        bool is_escape =
            *from == '%' && end - from >= 3 &&
            sodium_hex2bin((unsigned char *)out, 1, from + 1, 2, NULL, NULL, NULL) == 0;
        if (!is_escape)
            *out = *from;
        from += is_escape ? 3 : 1;
    }
    *out = '\0';
    return from == end;
}

static bool read_number(const char **text, int min, int max, int *out) {
    char *end;
    long number = strtol(*text, &end, 10);
    if (end == *text || number < min || number > max)
        return false;
    *out = (int)number;
    *text = end;
    return true;
}

static bool read_credentials(const char **text, store_url *url) {
    const char *start = *text, *end = strrchr(start, '@');
    if (!end)
        return true;
    *text = end + 1;
    const char *colon = memchr(start, ':', end - start);
    return copy_part(start, colon ? colon : start, url->user, sizeof url->user) &&
           copy_part(colon ? colon + 1 : start, end, url->password, sizeof url->password);
}

static bool read_host(const char **text, store_url *url) {
    bool is_ipv6 = skip_prefix(text, "[");
    const char *start = *text;
    *text += strcspn(start, is_ipv6 ? "]" : ":/");
    return *text > start && copy_part(start, *text, url->host, sizeof url->host) &&
           (!is_ipv6 || skip_prefix(text, "]"));
}

bool store_url_parse(const char *text, store_url *url, problem *why) {
    *url = (store_url){0};
    if (skip_prefix(&text, "unix://"))
        return (*text && copy_part(text, text + strlen(text), url->host, sizeof url->host)) ||
               problem_set(why, "the Redis URL's socket path is empty or too long");
    if (!skip_prefix(&text, "redis://"))
        return problem_set(why, "the Redis URL must start with redis:// or unix://");
    if (!read_credentials(&text, url))
        return problem_set(why, "the Redis URL's user or password is too long");
    if (!read_host(&text, url))
        return problem_set(why, "the Redis URL has no usable host");
    url->port = DEFAULT_PORT;
    if (skip_prefix(&text, ":") && !read_number(&text, 1, PORT_MAX, &url->port))
        return problem_set(why, "the Redis URL's port must be from 1 to %d", PORT_MAX);
    if (skip_prefix(&text, "/") && *text && !read_number(&text, 0, DATABASE_MAX, &url->database))
        return problem_set(why, "the Redis URL's database must be a number");
    return !*text || problem_set(why, "the Redis URL has text after its host, port and database");
}
