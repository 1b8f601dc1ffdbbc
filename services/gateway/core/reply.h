// Makes the contract's reply from a verdict, and hands it to the peer if that is still there.
#ifndef GATEWAY_REPLY_H
#define GATEWAY_REPLY_H

#include "gateway.h"

// `player` may be NULL.
void reply_send(gateway *self, const reply_address *to, const player_id *player,
                const verdict *outcome);
// Likewise, unless the brake holds it.
void reply_send_or_hold(gateway *self, const reply_address *to, const player_id *player,
                        const verdict *outcome);
// Sends the held replies that are due, which once the gateway is stopping is all of them. Returns
// when the next one will be.
int64_t reply_send_held(gateway *self);

#endif
