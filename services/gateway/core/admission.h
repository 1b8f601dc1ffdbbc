// Checks a client's message (its form, token, version, rate and handler), then answers it or
// hands it to the dispatcher.
#ifndef GATEWAY_ADMISSION_H
#define GATEWAY_ADMISSION_H

#include "gateway.h"

void admission_consider(gateway *self, gateway_peer *peer, uint64_t tag, const um_value *message);

void admission_consider_own(gateway *self, gateway_peer *peer, uint64_t tag, uint32_t handler_id,
                            const um_value *payload);

#endif
