// Keeps heartbeats going while the worker's one working thread is busy, and ends the process if
// that thread is stuck. The links belong to the working thread except between begin and end.
#ifndef WORKER_PULSE_H
#define WORKER_PULSE_H

#include "worker/links.h"

typedef enum { PULSE_ALIVE, PULSE_SILENT, PULSE_STUCK } pulse_state;

// Zeroed, it has seen no work.
typedef struct {
    uint64_t steps_seen;
    int beats_without_step;
} pulse_watch;

// Judges one beat, given how many steps the work has made in all.
pulse_state pulse_watch_beat(pulse_watch *self, uint64_t steps);

typedef struct worker_pulse worker_pulse;

worker_pulse *pulse_new(gateway_links *links);
void pulse_destroy(worker_pulse **self);

void pulse_begin_work(worker_pulse *self);
// Shows that the work is moving.
void pulse_step(worker_pulse *self);
void pulse_end_work(worker_pulse *self);

#endif
