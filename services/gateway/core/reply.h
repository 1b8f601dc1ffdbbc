// Makes the contract's reply from a verdict, and hands it to the peer if that is still there.
#ifndef GATEWAY_REPLY_H
#define GATEWAY_REPLY_H

#include "gateway.h"

// `player` may be NULL.
void reply_send(gateway *self, const reply_address *to, const player_id *player,
                const verdict *outcome);

#endif
