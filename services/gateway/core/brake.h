// Slows a storm of retries. Refusing costs about a third of what serving does, so clients that send
// again as fast as they are refused would starve the requests that were admitted. Past a rate,
// each `busy` is therefore held for a moment, and its client waits with it.
#ifndef GATEWAY_BRAKE_H
#define GATEWAY_BRAKE_H

#include "base/uuid.h"
#include "rate.h"
#include "request.h"

enum { BRAKE_PROMPT_PER_SECOND = 2000, BRAKE_HOLD_MS = 500, BRAKE_HELD_MAX = 65536 };

typedef struct held_refusal {
    struct held_refusal *next;
    int64_t due_ms;
    reply_address to;
    bool has_player;
    player_id player;
    verdict outcome;
    char texts[];
} held_refusal;

// Zeroed, it is empty.
typedef struct {
    rate_bucket prompt;
    held_refusal *first, *last;
    size_t count;
} brake;

void brake_fini(brake *self);
// False if the outcome should be sent at once. `player` may be NULL.
bool brake_hold(brake *self, const reply_address *to, const player_id *player,
                const verdict *outcome, int64_t now_ms);
// The oldest one that is due by then, for the caller to send and free, or NULL.
held_refusal *brake_take_due(brake *self, int64_t now_ms);
int64_t brake_next_due_ms(const brake *self);

#endif
