// What two of a gateway's status documents say of a service between them, and what it needs.
#ifndef UMPIRE_PRESSURE_H
#define UMPIRE_PRESSURE_H

#include "umpire/value.h"

typedef enum {
    PRESSURE_IDLE,
    PRESSURE_FINE,
    PRESSURE_NEEDS_WORKERS,
    PRESSURE_WAITS_FOR_REDIS,
    PRESSURE_NO_WORKER,
    PRESSURE_RETIRED,
} pressure_verdict;

typedef struct {
    int64_t workers, queued;
    double requests, refusals, faults; // each second
    double batch_jobs, wait_ms;        // means
    // The top of the bucket that holds the percentile: 0 with no requests, -1 past the last bound.
    int64_t median_us, p99_us;
    double load, busy; // means over the workers
    pressure_verdict verdict;
} pressure;

// Whether both are of one run of one gateway, in this order, so that they can be compared.
bool pressure_can_compare(const um_value *earlier, const um_value *status);
// `service` is one of `status`'s services.
pressure pressure_of(const um_value *earlier, const um_value *status, const um_value *service);

#endif
