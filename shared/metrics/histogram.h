// Counts values in fixed buckets. Adding one is a few comparisons, and allocates nothing.
#ifndef METRICS_HISTOGRAM_H
#define METRICS_HISTOGRAM_H

#include <stddef.h>
#include <stdint.h>

enum { HISTOGRAM_BOUNDS_MAX = 14 };

// Each bound is the highest value of its bucket. One more bucket takes all that is higher.
typedef struct {
    int64_t bounds[HISTOGRAM_BOUNDS_MAX];
    size_t count;
    int64_t per_unit; // how many make the unit that is reported: a million µs to the second
} histogram_scale;

extern const histogram_scale histogram_microseconds, histogram_batch_sizes;

// Zeroed, it is empty. Always use it with the same scale.
typedef struct {
    int64_t count, sum;
    int64_t buckets[HISTOGRAM_BOUNDS_MAX + 1];
} histogram;

void histogram_add(histogram *self, const histogram_scale *scale, int64_t value);

#endif
