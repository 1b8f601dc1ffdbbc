// Between the dispatcher's two halves: the life of a request, and the dealings with workers.
#ifndef GATEWAY_DISPATCH_PARTS_H
#define GATEWAY_DISPATCH_PARTS_H

#include "dispatch.h"
#include "proto/limits.h"

// After this no copy of a request can commit, even where Redis's clock is as slow as is allowed.
enum { DISPATCH_LAST_CHANCE_MS = LIMIT_DEADLINE_MS + LIMIT_CLOCK_SKEW_MS + 1 };

// Puts it at the front of its service's queue, since it has waited already.
void dispatch_requeue(gateway_request *request);
// Likewise, when a worker that held it may yet commit it, or may have done.
void dispatch_resend(dispatcher *self, gateway_request *request);
// Moves waiting requests to the services that now have their handlers.
void dispatch_follow_routes(dispatcher *self);
// Acts on one result from a worker.
void dispatch_take_result(dispatcher *self, const roster_worker *worker, gateway_request *request,
                          const um_value *result);
void dispatch_expire_requests(dispatcher *self);

#endif
