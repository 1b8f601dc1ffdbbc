// The records of the players served lately. An entry may be stale: that costs a second run, never
// a wrong result, since every outcome is checked against the stored version.
#ifndef WORKER_CACHE_H
#define WORKER_CACHE_H

#include "base/uuid.h"

typedef struct record_cache record_cache;

record_cache *cache_new(size_t bytes_max);
void cache_destroy(record_cache **self);
// Empty when the player is not there. Valid until the next cache_put.
um_text cache_get(record_cache *self, player_id player);
// Makes room by dropping those least lately used. Empty bytes forget the player.
void cache_put(record_cache *self, player_id player, um_text record);

#endif
