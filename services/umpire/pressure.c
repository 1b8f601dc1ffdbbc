#include "pressure.h"

// Being busy is no sign of trouble: batches grow with the traffic, so a worker is nearly always
// committing one long before it is full. What batching cannot shrink is its own work.
#define LOAD_HIGH 0.7
// A worker that has used up a CPU quota shows only 50 to 75%, since it also sleeps while its
// ZeroMQ thread is stopped. The slowest requests give it away.
#define LOAD_RAISED 0.5
#define P99_LONG_US 50000
#define BUSY_HIGH 0.9
#define WAIT_LONG_MS 25

static int64_t gateway_number(const um_value *status, const char *key) {
    return um_int(um_get(um_get(status, "gateway"), key), 0);
}

bool pressure_can_compare(const um_value *earlier, const um_value *status) {
    return gateway_number(earlier, "uptimeMs") < gateway_number(status, "uptimeMs") &&
           um_text_equal(um_string(um_get(um_get(earlier, "gateway"), "id")),
                         um_string(um_get(um_get(status, "gateway"), "id")));
}

// NULL for one that is new, whose counts then all read as 0.
static const um_value *same_service(const um_value *status, const um_value *service) {
    const um_value *services = um_get(status, "services");
    for (size_t i = 0; i < um_count(services); i++) {
        if (um_text_equal(um_string(um_get(um_at(services, i), "name")),
                          um_string(um_get(service, "name"))))
            return um_at(services, i);
    }
    return NULL;
}

static double rise(const um_value *before, const um_value *now, const char *key) {
    return um_number(um_get(now, key), 0) - um_number(um_get(before, key), 0);
}

static double ratio(double amount, double count) {
    return count > 0 ? amount / count : 0;
}

static int64_t percentile_us(const um_value *before, const um_value *now, const um_value *bounds,
                             double share) {
    const um_value *was = um_get(before, "buckets"), *is = um_get(now, "buckets");
    double count = rise(before, now, "count"), so_far = 0;
    for (size_t i = 0; count > 0 && i < um_count(bounds); i++) {
        so_far += um_number(um_at(is, i), 0) - um_number(um_at(was, i), 0);
        if (so_far >= share * count)
            return um_int(um_at(bounds, i), 0);
    }
    return count > 0 ? -1 : 0;
}

static void read_workers(pressure *self, const um_value *workers) {
    for (size_t i = 0; i < um_count(workers); i++) {
        const um_value *worker = um_at(workers, i);
        if (!um_is(um_get(worker, "state"), "serving"))
            continue;
        self->workers++;
        self->load += um_number(um_get(worker, "load"), 0);
        self->busy += um_number(um_get(worker, "busy"), 0);
    }
    self->load = ratio(self->load, (double)self->workers);
    self->busy = ratio(self->busy, (double)self->workers);
}

static pressure_verdict judge(const pressure *self, const um_value *service) {
    if (self->workers == 0 && um_bool(um_get(service, "retired"), false))
        return PRESSURE_RETIRED;
    // A worker that has lost Redis stays, and grants no credit.
    if (self->workers == 0)
        return um_is(um_get(um_at(um_get(service, "workers"), 0), "state"), "waiting")
                   ? PRESSURE_WAITS_FOR_REDIS
                   : PRESSURE_NO_WORKER;
    bool is_slow = self->p99_us < 0 || self->p99_us > P99_LONG_US;
    if (self->load >= (is_slow ? LOAD_RAISED : LOAD_HIGH))
        return PRESSURE_NEEDS_WORKERS;
    if (self->busy >= BUSY_HIGH && self->wait_ms >= WAIT_LONG_MS)
        return self->load >= LOAD_RAISED ? PRESSURE_NEEDS_WORKERS : PRESSURE_WAITS_FOR_REDIS;
    return self->requests > 0 || self->batch_jobs > 0 ? PRESSURE_FINE : PRESSURE_IDLE;
}

pressure pressure_of(const um_value *earlier, const um_value *status, const um_value *service) {
    const um_value *before = same_service(earlier, service);
    const um_value *was = um_get(before, "latency"), *is = um_get(service, "latency");
    const um_value *bounds = um_get(status, "latencyBoundsUs");
    double seconds = rise(um_get(earlier, "gateway"), um_get(status, "gateway"), "uptimeMs") / 1000;
    double jobs = rise(before, service, "jobs"), faults = rise(before, service, "faults");
    pressure self = {
        .queued = um_int(um_get(service, "queued"), 0),
        .requests = ratio(rise(before, service, "requests"), seconds),
        .refusals = ratio(rise(before, service, "failures") - faults, seconds),
        .faults = ratio(faults, seconds),
        .batch_jobs = ratio(jobs, rise(before, service, "batches")),
        .wait_ms = ratio(rise(before, service, "waitedMs"), jobs),
        .median_us = percentile_us(was, is, bounds, 0.5),
        .p99_us = percentile_us(was, is, bounds, 0.99),
    };
    read_workers(&self, um_get(service, "workers"));
    self.verdict = judge(&self, service);
    return self;
}
