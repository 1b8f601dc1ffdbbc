// Checks a client's message (its form, token, version, rate and handler), then answers it or
// hands it to the dispatcher.
#ifndef GATEWAY_ADMISSION_H
#define GATEWAY_ADMISSION_H

#include "gateway.h"

void admission_consider(gateway *self, gateway_peer *peer, uint64_t tag, const um_value *message);
// For a message that could not be read. `label` has what was picked out of it, or is NULL.
void admission_refuse(gateway *self, gateway_peer *peer, uint64_t tag, const um_value *label,
                      verdict refusal);

void admission_consider_own(gateway *self, gateway_peer *peer, uint64_t tag, uint32_t handler_id,
                            const um_value *payload);

// A request of an operator's, whose key has been checked. No ban or rate limit applies to it.
typedef struct {
    uint32_t handler_id;
    const um_value *payload;
    const player_id *player;    // on whose behalf, or NULL
    const um_value *request_id; // or NULL
} operator_order;

// It may be called from inside a reply.
void admission_consider_order(gateway *self, gateway_peer *peer, uint64_t tag,
                              const operator_order *order);

#endif
