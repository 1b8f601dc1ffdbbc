// The whole cluster as the console shows it: this gateway now, and the others and Redis as they
// were last surveyed.
#ifndef GATEWAY_OVERVIEW_H
#define GATEWAY_OVERVIEW_H

#include "gateway.h"

// A gateway that has not reported for this long is taken to be gone.
enum { OVERVIEW_SILENT_MS_MAX = 30000 };

// Adds `time`, `gateways` and `redis` to an open map, and notes that someone is watching.
void overview_put(gateway *self, um_writer *out);
// Adds the fields of this gateway's report to an open map: its status, and `reportedAt`.
void overview_put_report(const gateway *self, um_writer *out);

#endif
