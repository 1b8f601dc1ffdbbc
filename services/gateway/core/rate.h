// A rate limit with bursts, kept as the one moment at which the allowance will be whole again.
#ifndef GATEWAY_RATE_H
#define GATEWAY_RATE_H

#include <stdbool.h>
#include <stdint.h>

// Zeroed, it is full.
typedef struct {
    int64_t full_at_us;
} rate_bucket;

// Spends one, unless that would go over `burst` at once or `per_second` in the long run. A rate of
// 0 is no limit.
static inline bool rate_take(rate_bucket *self, int64_t per_second, int64_t burst, int64_t now_ms) {
    if (per_second == 0)
        return true;
    int64_t now_us = now_ms * 1000, cost_us = 1000000 / per_second;
    int64_t full_at_us = (self->full_at_us > now_us ? self->full_at_us : now_us) + cost_us;
    if (full_at_us - now_us > burst * cost_us)
        return false;
    self->full_at_us = full_at_us;
    return true;
}

#endif
