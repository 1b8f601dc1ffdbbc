// The public port's settings, which both the gateway and `umpire up` take.
#ifndef SETTINGS_WEB_OPTIONS_H
#define SETTINGS_WEB_OPTIONS_H

#include "base/options.h"
#include "settings/networks.h"

typedef struct {
    const char *folder; // of static files, or NULL
    option_list allowed_origins, trusted_proxies;
    network_list proxies; // what web_options_check makes of `trusted_proxies`
    int64_t ping_interval_ms, ping_timeout_ms, connect_timeout_ms;
    int64_t stall_seconds, keep_alive_seconds;
} web_options;

#define WEB_DEFAULTS                            \
    ((web_options){.ping_interval_ms = 25000,   \
                   .ping_timeout_ms = 20000,    \
                   .connect_timeout_ms = 45000, \
                   .stall_seconds = 20,         \
                   .keep_alive_seconds = 75})

// Rows for a table of options.
// clang-format off
#define WEB_OPTIONS(self) \
    {"web", "DIR", "Serve the static files in this folder", .text = &(self)->folder}, \
    {"allow-origin", "ORIGIN", "A web origin that may connect, in place of localhost; may repeat", \
     .list = &(self)->allowed_origins}, \
    {"trusted-proxy", "ADDRESS[/BITS]", "A proxy whose X-Forwarded-For is believed; may repeat", \
     .list = &(self)->trusted_proxies}, \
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

// The folder must exist and not be the root. Each origin must be "*" or SCHEME://HOST[:PORT], whose
// slash is dropped.
bool web_options_check(web_options *self, problem *why) UM_MUST_USE;

#endif
