// Parked messages and timers as an operator sees them, for the command and the console.
#ifndef STORE_PARKED_H
#define STORE_PARKED_H

#include "store/store.h"

enum { PARKED_ID_CHARACTERS = 16 };

// Each returns false if the store failed.

// Adds the counts of `messages` and `timers` to the open map, and `parked`: up to `limit` of
// {id, kind, from?, to?, handlerId?, handler?, goods?, test?, time?, reason, canSendBack}.
bool parked_list(store *redis, um_arena *memory, size_t limit, um_writer *out) UM_MUST_USE;

typedef struct {
    um_text id;      // empty for all
    bool sends_back; // or drops a timer. Otherwise it is a retry
    um_writer *out;  // may be NULL. With an id, its open map gets `item`, as in the list

    int64_t found, changed;
    bool is_refused; // what was found can only be retried
} parked_order;

#define PARKED_REFUSAL "That can only be retried, since it has no sender to go back to"

bool parked_carry_out(store *redis, um_arena *memory, parked_order *order) UM_MUST_USE;

#endif
