// The gateway's view of the cluster, for `umpire status`.
#ifndef GATEWAY_STATUS_H
#define GATEWAY_STATUS_H

#include "gateway.h"

// Adds its fields to an open map.
void status_put(const gateway *self, um_writer *out);

#endif
