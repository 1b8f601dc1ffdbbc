// A histogram of latencies in fixed memory. A percentile is never under the true one, and at most
// 1% over it.
#ifndef UMPIRE_LOAD_LATENCIES_H
#define UMPIRE_LOAD_LATENCIES_H

#include <stdint.h>

// Each doubling has 2^7 buckets. From 2^40 µs, twelve days, all share the last.
enum {
    LATENCY_STEP_BITS = 7,
    LATENCY_BITS = 40,
    LATENCY_BUCKETS = (LATENCY_BITS - LATENCY_STEP_BITS + 1) << LATENCY_STEP_BITS,
};

// Zeroed, it is empty.
typedef struct {
    int64_t buckets[LATENCY_BUCKETS];
    int64_t count, max_us;
} latencies;

int latencies_bucket_of(int64_t latency_us);
// The highest latency in the bucket.
int64_t latencies_top_us(int bucket);
void latencies_add(latencies *self, int64_t latency_us);
void latencies_merge(latencies *self, const latencies *other);
// The latency that `permille` thousandths of all stay within, or 0 if there are none.
int64_t latencies_percentile_us(const latencies *self, int permille);
// Likewise the latency of that rank, where 1 is the lowest.
int64_t latencies_ranked_us(const latencies *self, int64_t rank);

#endif
