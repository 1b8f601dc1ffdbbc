// The options that several programs share, and their defaults.
#ifndef SETTINGS_OPTIONS_H
#define SETTINGS_OPTIONS_H

#include "auth/token.h"
#include "settings/networks.h"
#include "settings/providers.h"
#include "umpire/options.h"

enum { DEFAULT_HTTP_PORT = 3000, DEFAULT_ZMQ_PORT = 5555 };

// Requests a second for each player.
enum { DEFAULT_RATE_LIMIT = 200, RATE_LIMIT_MAX = 1000000 };

// --- The account worker's settings, which `umpire up` also takes and hands on.

enum { ACCOUNT_HOUR_SECONDS = 60 * 60, ACCOUNT_DAY_SECONDS = 24 * ACCOUNT_HOUR_SECONDS };

typedef struct {
    int64_t token_seconds, refresh_seconds;
    provider_options providers;
} account_options;

#define ACCOUNT_DEFAULTS                                      \
    ((account_options){.token_seconds = ACCOUNT_HOUR_SECONDS, \
                       .refresh_seconds = INT64_C(30) * ACCOUNT_DAY_SECONDS})

// clang-format off
#define ACCOUNT_OPTIONS(self)                                                                   \
    {"token-seconds", "N", "How long an account's access token lasts",                          \
     .integer = &(self)->token_seconds, .min = 1, .max = TOKEN_ACCOUNT_LIFE_MAX_MS / 1000},     \
    {"refresh-seconds", "N", "How long a refresh token lasts",                                  \
     .integer = &(self)->refresh_seconds, .min = 1, .max = INT64_C(365) * ACCOUNT_DAY_SECONDS}, \
    PROVIDER_OPTIONS(&(self)->providers)
// clang-format on

bool account_options_check(account_options *self, um_problem *why) UM_MUST_USE;

// --- The settings of metrics and logs, which the gateway, every worker and `umpire up` take.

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
// um_options_parse_or_exit, it exits with status 2 on a mistake.
void monitor_options_apply_or_exit(monitor_options *self);

static inline bool request_is_logged(logged_requests logged, bool has_failed) {
    return logged == LOG_ALL_REQUESTS || (logged == LOG_FAILED_REQUESTS && has_failed);
}

// --- The public port's settings, which both the gateway and `umpire up` take.

typedef struct {
    const char *folder; // of static files, or NULL
    bool isolates_pages;
    um_option_list allowed_origins, trusted_proxies;
    network_list proxies; // what web_options_check makes of `trusted_proxies`
    int64_t ping_interval_ms, ping_timeout_ms, connect_timeout_ms;
    int64_t stall_seconds, keep_alive_seconds;
    int64_t address_storage_mb;
} web_options;

#define WEB_DEFAULTS                            \
    ((web_options){.ping_interval_ms = 25000,   \
                   .ping_timeout_ms = 20000,    \
                   .connect_timeout_ms = 45000, \
                   .stall_seconds = 20,         \
                   .keep_alive_seconds = 75,    \
                   .address_storage_mb = 64})

// Rows for a table of options.
// clang-format off
#define WEB_OPTIONS(self) \
    {"web", "DIR", "Serve the static files in this folder", .text = &(self)->folder}, \
    {"cross-origin-isolation", NULL, "Send COOP and COEP with files, as exports with threads need", \
     .flag = &(self)->isolates_pages}, \
    {"allow-origin", "ORIGIN", "A web origin that may connect, in place of localhost, such as " \
     "https://*.example.com; may repeat", .list = &(self)->allowed_origins}, \
    {"trusted-proxy", "ADDRESS[/BITS]", "A proxy whose X-Forwarded-For is believed; may repeat", \
     .list = &(self)->trusted_proxies}, \
    {"address-storage-mb", "MB", "What one address may add to the store, refilled in 18 hours; " \
     "0 for no limit", .integer = &(self)->address_storage_mb, .max = 1000000}, \
    {"ping-interval-ms", "MS", "The time between Socket.IO heartbeats", \
     .integer = &(self)->ping_interval_ms, .min = 10, .max = 300000}, \
    {"ping-timeout-ms", "MS", "The time that a client has to answer one", \
     .integer = &(self)->ping_timeout_ms, .min = 10, .max = 300000}, \
    {"connect-timeout-ms", "MS", "The time that a session has to connect to the namespace", \
     .integer = &(self)->connect_timeout_ms, .min = 10, .max = 300000}, \
    {"stall-seconds", "N", "How long a request or response may stand still", \
     .integer = &(self)->stall_seconds, .min = 1, .max = 600}, \
    {"keep-alive-seconds", "N", "How long a connection may idle between requests", \
     .integer = &(self)->keep_alive_seconds, .min = 1, .max = 3600}
// clang-format on

// The folder must exist and not be the root. Each origin must be "*", "null" or as origin_parse has
// it, and its slash is dropped.
bool web_options_check(web_options *self, um_problem *why) UM_MUST_USE;

// --- Who can reach a gateway's ZeroMQ ports. `umpire up` takes the same options.

typedef struct {
    const char *client_host, *worker_host; // NULL for the second means the same as the first
    const char *client_keys, *worker_keys; // folders; NULL leaves the port plain
    bool trusts_network;
} zmq_options;

#define ZMQ_OPTIONS_DEFAULTS ((zmq_options){.client_host = "127.0.0.1"})

// clang-format off
#define ZMQ_KEY_OPTIONS(self)                                                                      \
    {"worker-keys", "DIR", "Admit only the workers whose keys are in this folder",                 \
     .text = &(self)->worker_keys},                                                                \
    {"client-keys", "DIR", "Admit only the ZeroMQ clients whose keys are in this folder",          \
     .text = &(self)->client_keys},                                                                \
    {"trust-network", NULL, "Allow a ZeroMQ port beyond loopback without keys",                    \
     .flag = &(self)->trusts_network}

#define ZMQ_OPTIONS(self)                                                                          \
    {"zmq-bind", "ADDRESS", "Where both ZeroMQ ports listen", .text = &(self)->client_host},       \
    {"worker-bind", "ADDRESS", "Where the workers' port listens instead",                          \
     .text = &(self)->worker_host},                                                                \
    ZMQ_KEY_OPTIONS(self)
// clang-format on

static inline const char *zmq_options_worker_host(const zmq_options *self) {
    return self->worker_host ? self->worker_host : self->client_host;
}

// False for a name.
bool address_is_loopback(const char *host);
// Likewise for the host of a URL, which may also be localhost or [::1].
bool url_host_is_loopback(const char *host);
// False if a port would be open to the network with no keys and no --trust-network. A host counts
// as loopback only when it is numeric.
bool zmq_options_check(const zmq_options *self, um_problem *why) UM_MUST_USE;

#endif
