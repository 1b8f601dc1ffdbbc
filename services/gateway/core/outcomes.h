// Counts each request as it is answered, and logs it if that was asked for.
#ifndef GATEWAY_OUTCOMES_H
#define GATEWAY_OUTCOMES_H

#include "gateway.h"

// `request` is one that was admitted, or else the draft of one, which may have no route.
void outcomes_note(gateway *self, const gateway_request *request, const verdict *outcome);

#endif
