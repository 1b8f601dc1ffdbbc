// An open loop's timetable: when each request is meant to leave, whatever the cluster does, and
// the backlog of those that are due and have not left.
#ifndef UMPIRE_LOAD_PACE_H
#define UMPIRE_LOAD_PACE_H

#include <stddef.h>
#include <stdint.h>

// Requests a second go in a straight line from `start_rate` to `rate`, and then stay there.
typedef struct {
    int64_t rate, start_rate, ramp_us;
    int64_t duration_us, request_count; // it ends at whichever comes first
    size_t backlog_max;
} pace_plan;

// Times count from the start of the run.
typedef struct {
    pace_plan plan;
    int64_t scheduled, next_us; // `next_us` is INT64_MAX after the last
    int64_t *backlog;
    size_t first, count;
} pace;

void pace_init(pace *self, pace_plan plan);
void pace_fini(pace *self);
// Adds what is due by now to the backlog. Returns how many did not fit, and are dropped.
int64_t pace_advance(pace *self, int64_t now_us);
// When the first in the backlog was meant to leave.
int64_t pace_oldest_us(const pace *self);
void pace_drop_oldest(pace *self);

#endif
