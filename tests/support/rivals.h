// Players on the bench pack who race against themselves through two gateways, for tests that break
// things. In each step a player sends a request to both at once: the same one, which must count
// once, or two that differ, which must both count. It sends each again until it has a final answer,
// and any answer but the exact one fails the test. A lap of steps visits every service.
#ifndef SUPPORT_RIVALS_H
#define SUPPORT_RIVALS_H

#include "support/gamer.h"

typedef struct rivals rivals;

typedef struct {
    int64_t answered, sent_again;
} rivals_tally;

// On gateways 0 and 1.
rivals *rivals_start(cluster *owner, size_t player_count);
// They play only within these calls.
void rivals_play_for(rivals *self, int64_t ms);
// Until each has made a lap of steps, so that every service has answered every player.
void rivals_play_a_lap(rivals *self);
rivals_tally rivals_count(const rivals *self);

#endif
