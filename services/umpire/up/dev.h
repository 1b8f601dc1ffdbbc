// What `umpire dev` adds to `umpire up`: reloading, and a clock that moves. base/dev.h is how the
// other processes know.
#ifndef UMPIRE_UP_DEV_H
#define UMPIRE_UP_DEV_H

#include "base/paths.h"
#include "settings.h"
#include "store/store.h"

typedef struct {
    uint64_t fingerprint;
    bool is_stale; // what is on disk is not what runs
} dev_source;

typedef struct {
    up_settings *settings;
    int watch; // turns readable when dev_reload has work
    dev_source pack, services[UP_SERVICES_MAX];
    file_path clock_file;
    store *redis;
    // Puts new workers in the place of the service's, unless the new ones cannot serve.
    bool (*replace)(void *context, up_service *service, um_problem *why);
    void *context;
} dev_session;

// False for settings by which others could reach the cluster, or it a real one's data.
bool dev_check_settings(const up_settings *settings, um_problem *why) UM_MUST_USE;
// For a port that is to be listened on. `flag` chose its address.
bool dev_check_address(const char *numeric, const char *flag, um_problem *why) UM_MUST_USE;

// Starts to watch, and builds a game in C. The caller has set `settings`, `replace` and `context`.
bool dev_begin(dev_session *self, um_problem *why) UM_MUST_USE;
// For a data folder that is locked, before its Redis starts.
bool dev_take_folder(dev_session *self, const char *folder, um_problem *why) UM_MUST_USE;
// The same moment under `umpire up`, after which the folder is no longer for `umpire dev`.
bool dev_give_up_folder(const char *folder, um_problem *why) UM_MUST_USE;
// For once Redis answers, before any gateway or worker starts.
bool dev_take_store(dev_session *self, store *redis, um_text pack, um_problem *why) UM_MUST_USE;

// For a command that works on a data folder's cluster, and must keep its time.
bool dev_follow_clock(const char *folder, um_problem *why) UM_MUST_USE;

void dev_reload(dev_session *self);
// `by` is such as 90m, or empty to leave the clock be. On success `said` tells the time.
bool dev_move_clock(dev_session *self, um_text by, um_problem *said) UM_MUST_USE;

#endif
