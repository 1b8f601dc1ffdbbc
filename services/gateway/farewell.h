// The steps from a stop signal to the exit, which let clients move on without losing a reply.
#ifndef GATEWAY_FAREWELL_H
#define GATEWAY_FAREWELL_H

#include "web/web.h"

typedef enum {
    FAREWELL_NOT_BEGUN,
    FAREWELL_NOTICE,     // not ready, but serving, until a proxy has noticed
    FAREWELL_FINISHING,  // refusing new requests, and waiting for workers' results
    FAREWELL_DELIVERING, // waiting for long-polling clients to fetch their replies
    FAREWELL_CLOSING,    // waiting for the last bytes to leave the public connections
    FAREWELL_OVER,
} farewell_step;

typedef struct {
    farewell_step step;
    int64_t until_ms; // when the step ends, done or not
} farewell;

// A second call cuts the notice short.
void farewell_begin(farewell *self, gateway *core, int64_t notice_ms);
// Takes the steps that are due, and returns the ms until it must be called again.
int64_t farewell_work(farewell *self, gateway *core, web_port *web);

#endif
