#include "settings/web_options.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static bool check_folder(const char *folder, problem *why) {
    int fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (fd < 0)
        return problem_set(why, "--web %s: %s", folder, strerror(errno));
    close(fd);
    char real[PATH_MAX];
    return !realpath(folder, real) || strcmp(real, "/") != 0 ||
           problem_set(why, "--web %s would serve every file on this machine", folder);
}

static bool check_origin(um_text *origin, problem *why) {
    static const char separator[] = "://";
    // People copy an origin from the address bar, with its slash.
    origin->size -= origin->data[origin->size - 1] == '/';
    if (um_text_equal(*origin, um_text_of("*")))
        return true;
    const char *found = memmem(origin->data, origin->size, separator, strlen(separator));
    size_t host_at = found ? (size_t)(found - origin->data) + strlen(separator) : origin->size;
    if (host_at >= origin->size || memchr(origin->data + host_at, '/', origin->size - host_at) ||
        memchr(origin->data, '*', origin->size))
        return problem_set(
            why, "--allow-origin '%.*s' must be * or like https://example.com, with no path",
            UM_PRINT(*origin));
    return true;
}

bool web_options_check(web_options *self, problem *why) {
    for (size_t i = 0; i < self->allowed_origins.count; i++) {
        if (!check_origin(&self->allowed_origins.values[i], why))
            return false;
    }
    self->proxies.count = self->trusted_proxies.count;
    for (size_t i = 0; i < self->proxies.count; i++) {
        um_text given = self->trusted_proxies.values[i];
        if (!network_parse(given, &self->proxies.ranges[i]))
            return problem_set(why,
                               "--trusted-proxy '%.*s' must be like 10.0.0.7, 10.0.0.0/8 or ::1",
                               UM_PRINT(given));
    }
    return !self->folder || check_folder(self->folder, why);
}
