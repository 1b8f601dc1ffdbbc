// Delivers workers' pushes, at once or when their delay is up. At most once: nothing is kept for a
// player who is not there.
#ifndef GATEWAY_PUSHES_H
#define GATEWAY_PUSHES_H

#include "headlines.h"

typedef struct delayed_push delayed_push;

// Zeroed, it is empty.
typedef struct {
    delayed_push **heap; // the one due first is at the top
    size_t count, capacity, bytes;
    uint64_t added, dropped;
    headline_queue headlines;
} push_schedule;

void pushes_fini(push_schedule *self);
// `pushes` is the list in a WIRE_PUSHES.
void pushes_accept(push_schedule *self, audience *to, const um_value *pushes, int64_t now_ms);
// Returns when the next one is due, or INT64_MAX.
int64_t pushes_deliver_due(push_schedule *self, audience *to, int64_t now_ms);

#endif
