#include "base/clock.h"

#include "base/dev.h"

static int64_t read_us(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return (int64_t)now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

int64_t clock_wall_ms(void) {
    return read_us(CLOCK_REALTIME) / 1000 + (dev_is_on() ? dev_shared->clock_ahead_ms : 0);
}

int64_t clock_steady_ms(void) {
    return clock_steady_us() / 1000;
}

int64_t clock_steady_us(void) {
    return read_us(CLOCK_MONOTONIC);
}

int64_t clock_next_beat_ms(int64_t period_ms) {
    return (clock_steady_ms() / period_ms + 1) * period_ms;
}

void clock_sleep_ms(int64_t ms) {
    struct timespec span = clock_timespec(ms);
    nanosleep(&span, NULL);
}

struct timespec clock_timespec(int64_t ms) {
    return (struct timespec){.tv_sec = ms / 1000, .tv_nsec = ms % 1000 * 1000000};
}
