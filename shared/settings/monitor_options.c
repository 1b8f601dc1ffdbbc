#include "settings/monitor_options.h"

#include "base/log.h"
#include "base/memory.h"

#include <stdlib.h>
#include <string.h>

static bool apply(monitor_options *self, problem *why) {
    static const char *const words[] = {
        [LOG_NO_REQUESTS] = "none", [LOG_FAILED_REQUESTS] = "failed", [LOG_ALL_REQUESTS] = "all"};
    bool is_json = strcmp(self->log_format, "json") == 0;
    if (!is_json && strcmp(self->log_format, "text") != 0)
        return problem_set(why, "--log-format must be text or json, not '%s'", self->log_format);
    log_use_json(is_json);
    for (size_t i = 0; i < COUNT_OF(words); i++) {
        self->logged = (logged_requests)i;
        if (strcmp(self->log_requests, words[i]) == 0)
            return true;
    }
    return problem_set(why, "--log-requests must be none, failed or all, not '%s'",
                       self->log_requests);
}

void monitor_options_apply_or_exit(monitor_options *self) {
    problem why;
    if (apply(self, &why))
        return;
    log_error("%s", why.text);
    exit(2);
}
