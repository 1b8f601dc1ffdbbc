// The settings of metrics and logs, which the gateway, every worker and `umpire up` take.
#ifndef SETTINGS_MONITOR_OPTIONS_H
#define SETTINGS_MONITOR_OPTIONS_H

#include "base/options.h"

typedef enum { LOG_NO_REQUESTS, LOG_FAILED_REQUESTS, LOG_ALL_REQUESTS } logged_requests;

typedef struct {
    int64_t metrics_port; // 0 for none
    const char *metrics_bind, *log_format, *log_requests;
    logged_requests logged; // `log_requests`, once they have been applied
} monitor_options;

#define MONITOR_DEFAULTS \
    ((monitor_options){.metrics_bind = "127.0.0.1", .log_format = "text", .log_requests = "none"})

// Rows for a table of options.
// clang-format off
#define MONITOR_OPTIONS(self) \
    {"metrics-port", "PORT", "Serve Prometheus metrics on this port", \
     .integer = &(self)->metrics_port, .max = 65535}, \
    {"metrics-bind", "ADDRESS", "Where the metrics port listens", .text = &(self)->metrics_bind}, \
    {"log-format", "FORMAT", "text or json", .text = &(self)->log_format}, \
    {"log-requests", "WHICH", "Log a line for each request: none, failed or all", \
     .text = &(self)->log_requests}
// clang-format on

// Sets the format of this process's log, so call it before any thread starts. Like
// options_parse_or_exit, it exits with status 2 on a mistake.
void monitor_options_apply_or_exit(monitor_options *self);

static inline bool request_is_logged(logged_requests logged, bool has_failed) {
    return logged == LOG_ALL_REQUESTS || (logged == LOG_FAILED_REQUESTS && has_failed);
}

#endif
