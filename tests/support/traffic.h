// Steady load for tests that break things: players on the bench pack who each buy a tower, sell it
// and buy again. Each request is sent once, and each reply must be a success with the exact gold,
// so a request that is lost, refused or applied twice fails the test.
#ifndef SUPPORT_TRAFFIC_H
#define SUPPORT_TRAFFIC_H

#include "support/gamer.h"

typedef struct traffic traffic;

// Starts each player's run and sends its first trade. The players are spread over the gateways.
traffic *traffic_start(cluster *owner, size_t player_count);
// Takes this many replies from every player, and leaves each with a request in flight.
void traffic_run(traffic *self, int rounds);
// Takes the last replies, and checks every player's stored run against its trades.
void traffic_finish(traffic *self);

#endif
