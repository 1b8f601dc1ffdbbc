// `umpire status --watch`: each service's rates, again and again, and which needs more workers.
#ifndef UMPIRE_STATUS_WATCH_H
#define UMPIRE_STATUS_WATCH_H

#include "remote.h"

typedef struct {
    int64_t interval_ms;
    int64_t count; // of updates, or 0 for no end
    bool as_json;
} watch_settings;

// The cluster has been opened. Returns whether it was ready at the last update.
bool status_watch(remote *cluster, const watch_settings *settings);

#endif
