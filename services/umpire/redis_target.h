// How a subcommand that works on a cluster's Redis finds it.
#ifndef UMPIRE_REDIS_TARGET_H
#define UMPIRE_REDIS_TARGET_H

#include "store/store.h"

typedef struct {
    const char *url, *data;
} redis_target;

#define REDIS_TARGET_DEFAULTS ((redis_target){.data = "./data"})

// clang-format off
#define REDIS_TARGET_OPTIONS(self)                                                     \
    {"redis", "URL", "The cluster's Redis, instead of --data", .text = &(self)->url,   \
     .yields_to = "data"},                                                             \
    {"data", "DIR", "The data folder of a running `umpire up`", .text = &(self)->data}
// clang-format on

// The URL if there is one, or else the one in the data folder's redis.url.
store *redis_target_open(const redis_target *self, um_problem *why) UM_MUST_USE;
// Redis's clock, rounded down to a second. Under `umpire dev` it may be far ahead of ours.
bool redis_read_clock(store *redis, int64_t *now_ms, um_problem *why) UM_MUST_USE;

#endif
