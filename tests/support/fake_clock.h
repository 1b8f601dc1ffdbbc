// A clock that moves only when a test moves it. Give each fake its own to make them disagree.
#ifndef SUPPORT_FAKE_CLOCK_H
#define SUPPORT_FAKE_CLOCK_H

#include <stdint.h>

typedef struct {
    int64_t steady_ms, wall_ms;
} fake_clock;

#define FAKE_CLOCK_START ((fake_clock){.steady_ms = 1000, .wall_ms = INT64_C(1700000000000)})

static inline void fake_clock_advance(fake_clock *self, int64_t ms) {
    self->steady_ms += ms;
    self->wall_ms += ms;
}

#endif
