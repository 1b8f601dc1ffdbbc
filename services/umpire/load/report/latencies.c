#include "latencies.h"

enum { STEPS = 1 << LATENCY_STEP_BITS };

int latencies_bucket_of(int64_t latency_us) {
    if (latency_us < STEPS)
        return latency_us < 0 ? 0 : (int)latency_us;
    if (latency_us >> LATENCY_BITS)
        return LATENCY_BUCKETS - 1;
    int shift = 63 - __builtin_clzll((uint64_t)latency_us) - LATENCY_STEP_BITS;
    return shift * STEPS + (int)(latency_us >> shift);
}

int64_t latencies_top_us(int bucket) {
    int shift = bucket < STEPS ? 0 : bucket / STEPS - 1;
    return ((int64_t)(bucket - shift * STEPS + 1) << shift) - 1;
}

void latencies_add(latencies *self, int64_t latency_us) {
    self->buckets[latencies_bucket_of(latency_us)]++;
    self->count++;
    if (latency_us > self->max_us)
        self->max_us = latency_us;
}

int64_t latencies_percentile_us(const latencies *self, int permille) {
    return latencies_ranked_us(self, (self->count * permille + 999) / 1000);
}

int64_t latencies_ranked_us(const latencies *self, int64_t rank) {
    int64_t seen = 0;
    for (int bucket = 0; bucket < LATENCY_BUCKETS - 1; bucket++) {
        seen += self->buckets[bucket];
        if (seen >= rank)
            return latencies_top_us(bucket) < self->max_us ? latencies_top_us(bucket)
                                                           : self->max_us;
    }
    return self->max_us;
}

void latencies_merge(latencies *self, const latencies *other) {
    for (int bucket = 0; bucket < LATENCY_BUCKETS; bucket++)
        self->buckets[bucket] += other->buckets[bucket];
    self->count += other->count;
    if (other->max_us > self->max_us)
        self->max_us = other->max_us;
}
