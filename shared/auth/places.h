// Where anything about one player can be stored. A new kind of key needs a row in `places`, in
// places.c, or if it is a player's own, a letter in KEY_PLAYER_KINDS.
//
// Our own keys are looked up. Users' keys can be found only by a walk over all keys, so
// KEY_OWN_KEYS says whether there may be any. Its field `worker` names a user's service that has a
// shared handler, and `seen` is 0 or 1 for what the last walk found, or missing before the first.
#ifndef AUTH_PLACES_H
#define AUTH_PLACES_H

#include "store/pieces.h"

typedef enum {
    HOLDING_KEY,      // the whole key is the player's
    HOLDING_ELEMENTS, // these elements of a shared key are
    HOLDING_ROW,      // likewise, and the key is a board's ranks or members
    HOLDING_MENTION,  // a key with no rule mentions the player, and may hold others' data too
} holding_kind;

// The piece holds only the elements that concern the player.
typedef bool holding_visitor(void *context, um_arena *memory, holding_kind kind, const piece *found,
                             um_problem *why);

// Each blocks, so call it off any event loop.

// A key may be visited more than once.
bool places_visit(store *redis, player_id player, holding_visitor *visit, void *context,
                  um_problem *why) UM_MUST_USE;
// Walks over all keys to see whether any is a user's, and brings our indexes up to date.
bool places_scan(store *redis, um_problem *why) UM_MUST_USE;
// Likewise, unless this store has been scanned before.
bool places_scan_once(store *redis, um_problem *why) UM_MUST_USE;
// For a walk with another purpose: notes it if any of this array of keys is a user's.
bool places_notice(store *redis, um_arena *memory, const um_value *keys) UM_MUST_USE;
// Before a worker serves: notes it if the service can write keys of its own.
bool places_note_service(store *redis, um_arena *memory, const um_service *service) UM_MUST_USE;

#endif
