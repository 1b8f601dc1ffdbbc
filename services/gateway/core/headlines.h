// Broadcasts of which only the latest matters, such as a board's new best. Clients can cause them:
// with many runs ended a point apart, each small request would cost a write to every connection.
// So each is followed by a pause in proportion to those who heard it, and during the pause a newer
// one on the same topic replaces the one that waits.
#ifndef GATEWAY_HEADLINES_H
#define GATEWAY_HEADLINES_H

#include "audience.h"

enum { HEADLINE_HEARERS_PER_MS = 20, HEADLINES_WAITING_MAX = 64 };

typedef struct headline headline;

// Zeroed, it is empty.
typedef struct {
    headline *waiting[HEADLINES_WAITING_MAX]; // in the order that their topics came
    size_t count;
    int64_t paused_until_ms;
    uint64_t dropped;
} headline_queue;

void headlines_fini(headline_queue *self);
void headlines_add(headline_queue *self, um_text topic, const gateway_push *push);
// Returns when the next one is due, or INT64_MAX.
int64_t headlines_deliver_due(headline_queue *self, audience *to, int64_t now_ms);

#endif
