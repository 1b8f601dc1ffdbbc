// Which packs Redis holds and when each was current, and dropping those that nothing needs.
#ifndef STORE_PACKS_SHELF_H
#define STORE_PACKS_SHELF_H

#include "store/packs.h"

typedef struct {
    pack_id id;
    int64_t bytes;
    bool is_current;
    // Of its last activation. `rank` is 0 for the latest pack, 1 for the one before, and so on.
    // A pack that the history has forgotten has SIZE_MAX, no `activated_ms` and an empty `how`.
    size_t rank;
    int64_t activated_ms, replaced_ms;
    um_text how;     // seed, push, restore or rollback
    bool is_dropped; // by packs_prune
} stored_pack;

// It lives in the arena.
typedef struct {
    stored_pack *packs; // by rank
    size_t count;
    int64_t now_ms, activated_ms; // by Redis's clock
} pack_shelf;

bool packs_list(store *redis, arena *memory, pack_shelf *out, problem *why) UM_MUST_USE;

// Besides the current pack and any that a document or a replay names, these stay.
typedef struct {
    int64_t latest;  // this many of the last to be current
    int64_t seconds; // any replaced this recently, since a worker may not have heard yet
} pack_retention;

// Drops the others, all or none, and marks them in `out`.
bool packs_prune(store *redis, arena *memory, pack_retention keep, pack_shelf *out,
                 problem *why) UM_MUST_USE;

#endif
