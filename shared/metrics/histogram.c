#include "metrics/histogram.h"

const histogram_scale histogram_microseconds = {
    .bounds = {250, 500, 1000, 2500, 5000, 10000, 25000, 50000, 100000, 250000, 500000, 1000000,
               2500000, 5000000},
    .count = 14,
    .per_unit = 1000000,
};

const histogram_scale histogram_batch_sizes = {
    .bounds = {1, 2, 4, 8, 16, 32, 64, 128, 256, 512},
    .count = 10,
    .per_unit = 1,
};

void histogram_add(histogram *self, const histogram_scale *scale, int64_t value) {
    size_t at = 0;
    while (at < scale->count && value > scale->bounds[at])
        at++;
    self->buckets[at]++;
    self->count++;
    self->sum += value;
}
