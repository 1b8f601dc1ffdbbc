// What the gateway counts, for its metrics and its status. Counting allocates nothing, and nothing
// that a client sends can add a label: handlers come from workers, and codes have a fixed room.
#ifndef GATEWAY_TALLY_H
#define GATEWAY_TALLY_H

#include "metrics/histogram.h"
#include "umpire/value.h"

enum { TALLY_CODES_MAX = 32, TALLY_CODE_BYTES_MAX = 47, TALLY_LOAD_WINDOW_MS = 1000 };

// The codes that blame the cluster and not the request. They always have room.
enum { TALLY_FAULTS = 4 };
extern const char *const tally_fault_codes[TALLY_FAULTS];

typedef struct {
    int64_t count;
    char code[TALLY_CODE_BYTES_MAX + 1];
} code_tally;

// Each of these starts zeroed.
typedef struct {
    int64_t successes;
    histogram latency_us; // of those that were admitted to a queue
    int64_t faults[TALLY_FAULTS];
    int64_t others; // with a code that is not a short snake_case word, or that found no room
    size_t code_count;
    code_tally codes[TALLY_CODES_MAX];
} handler_tally;

// Not the sum of its handlers', which would fall when one moves to another service.
typedef struct {
    int64_t requests, failures, faults;
    histogram latency_us, batch_sizes;
    int64_t waited_ms; // in queues, by all the jobs of those batches
    int64_t resends, workers_lost;
} service_tally;

// A worker's own running totals, which cover its work for every gateway.
typedef struct {
    int64_t at_ms;
    double handler_us, busy_us, runnable_us;
} load_reading;

typedef struct {
    load_reading last;
    // Shares of the latest window. Load is what another worker would relieve: being on a processor
    // or short of one, or inside handlers if that is more. Busy adds the waits for commits.
    double load, busy;
} worker_load;

// `code` is empty for a success. `owner` may be NULL.
void tally_outcome(handler_tally *handler, service_tally *owner, um_text code);
void tally_load(worker_load *self, load_reading now);

#endif
