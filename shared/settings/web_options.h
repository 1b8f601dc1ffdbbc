// The public port's settings, which both the gateway and `umpire up` take.
#ifndef SETTINGS_WEB_OPTIONS_H
#define SETTINGS_WEB_OPTIONS_H

#include "base/options.h"
#include "settings/networks.h"

typedef struct {
    const char *folder; // of static files, or NULL
    option_list allowed_origins, trusted_proxies;
    network_list proxies; // what web_options_check makes of `trusted_proxies`
    int64_t ping_interval_ms, ping_timeout_ms;
} web_options;

#define WEB_DEFAULTS ((web_options){.ping_interval_ms = 25000, .ping_timeout_ms = 20000})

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
     .integer = &(self)->ping_timeout_ms, .min = 10, .max = 300000}
// clang-format on

// The folder must exist, and each origin be "*" or SCHEME://HOST[:PORT], whose slash is dropped.
bool web_options_check(web_options *self, problem *why) UM_MUST_USE;

#endif
