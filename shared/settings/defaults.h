// What a cluster uses, and what its clients and workers assume, unless an option says otherwise.
#ifndef SETTINGS_DEFAULTS_H
#define SETTINGS_DEFAULTS_H

enum { DEFAULT_HTTP_PORT = 3000, DEFAULT_ZMQ_PORT = 5555 };

// Requests a second for each player.
enum { DEFAULT_RATE_LIMIT = 200, RATE_LIMIT_MAX = 1000000 };

#endif
