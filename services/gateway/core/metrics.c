// Counting, and the page that docs/operating/monitoring.md describes.
#include "gateway.h"
#include "umpire/codes.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

static const char *const counters_fault_codes[COUNTERS_FAULTS] = {
    CODE_BUSY, CODE_TIMEOUT, CODE_UNAVAILABLE, CODE_INTERNAL_ERROR};

// "ok" and "other" are the metrics' own words.
static bool is_fit_label(um_text code) {
    for (size_t i = 0; i < code.size; i++) {
        char each = code.data[i];
        if ((each < 'a' || each > 'z') && (each < '0' || each > '9') && each != '_')
            return false;
    }
    return code.size <= COUNTERS_CODE_BYTES_MAX && !um_text_equal(code, um_text_of("ok")) &&
           !um_text_equal(code, um_text_of("other"));
}

static int64_t *refusals_with(handler_counters *self, um_text code) {
    for (size_t i = 0; i < self->code_count; i++) {
        if (um_text_equal(code, um_text_of(self->codes[i].code)))
            return &self->codes[i].count;
    }
    if (self->code_count == COUNTERS_CODES_MAX || !is_fit_label(code))
        return &self->others;
    code_counter *added = &self->codes[self->code_count++];
    memcpy(added->code, code.data, code.size);
    return &added->count;
}

// True if it is a fault.
static bool count_failure(handler_counters *self, um_text code) {
    for (size_t i = 0; i < COUNTERS_FAULTS; i++) {
        if (um_text_equal(code, um_text_of(counters_fault_codes[i]))) {
            self->faults[i]++;
            return true;
        }
    }
    ++*refusals_with(self, code);
    return false;
}

void counters_add_outcome(handler_counters *handler, service_counters *owner, um_text code) {
    bool has_failed = code.size > 0;
    bool is_fault = has_failed && count_failure(handler, code);
    handler->successes += !has_failed;
    if (!owner)
        return;
    owner->requests++;
    owner->failures += has_failed;
    owner->faults += is_fault;
}

// A batch is reported whole when it ends, so a window may be given more than its length.
static double share_of(double spent_us, int64_t window_ms) {
    double share = spent_us / 1000 / (double)window_ms;
    return share > 1 ? 1 : share > 0 ? share : 0;
}

void counters_add_load(worker_load *self, load_reading now) {
    int64_t window_ms = now.at_ms - self->last.at_ms;
    if (self->last.at_ms && window_ms < COUNTERS_LOAD_WINDOW_MS)
        return;
    if (self->last.at_ms) {
        self->load = fmax(share_of(now.handler_us - self->last.handler_us, window_ms),
                          share_of(now.runnable_us - self->last.runnable_us, window_ms));
        self->busy = fmax(share_of(now.busy_us - self->last.busy_us, window_ms), self->load);
    }
    self->last = now;
}

// --- By handler

// The id keeps two handlers of one name apart.
typedef struct {
    const char *service, *handler;
    char id[24];
} handler_labels;

#define HANDLER_LABELS(of) \
    "service", (of)->service, "handler", (of)->handler, "handler_id", (of)->id

// False for a handler that has nothing to report. One that a worker serves is listed before its
// first request, since a rate cannot be taken from a series that starts above zero.
static bool label_route(const registry *known, const route *each, handler_labels *labels) {
    bool is_own = registry_is_gateways_own(each->id);
    const handler_counters *counters = &each->counters;
    bool has_failed = counters->code_count > 0;
    for (size_t i = 0; i < COUNTERS_FAULTS; i++)
        has_failed |= counters->faults[i] > 0;
    *labels = (handler_labels){is_own ? "gateway" : each->service->name, each->name, ""};
    snprintf(labels->id, sizeof labels->id, "%" PRId64, each->id);
    return is_own || has_failed || (each->service != known->unclaimed && each->kind != UM_QUESTION);
}

static void put_outcomes(metrics_page *page, const handler_labels *of,
                         const handler_counters *counters) {
    metrics_put(page, LABELS(HANDLER_LABELS(of), "code", "ok"), counters->successes);
    for (size_t i = 0; i < COUNTERS_FAULTS; i++)
        metrics_put(page, LABELS(HANDLER_LABELS(of), "code", counters_fault_codes[i]),
                    counters->faults[i]);
    for (const code_counter *each = counters->codes; each < counters->codes + counters->code_count;
         each++)
        metrics_put(page, LABELS(HANDLER_LABELS(of), "code", each->code), each->count);
    if (counters->others > 0)
        metrics_put(page, LABELS(HANDLER_LABELS(of), "code", "other"), counters->others);
}

static void put_handlers(const gateway *self, metrics_page *page) {
    const registry *known = &self->dispatch.registry;
    handler_labels labels;
    metrics_begin_counter(page, "umpire_requests_total", "Requests answered, by their code.");
    put_outcomes(page, &(handler_labels){"gateway", "unknown", ""}, &self->unrouted);
    LIST_EACH (link, &known->all_routes) {
        const route *each = UM_CONTAINER_OF(link, route, in_registry);
        if (label_route(known, each, &labels))
            put_outcomes(page, &labels, &each->counters);
    }
    metrics_begin_histogram(page, "umpire_request_duration_seconds",
                            "From arrival to reply, for requests that were admitted to a queue.");
    LIST_EACH (link, &known->all_routes) {
        const route *each = UM_CONTAINER_OF(link, route, in_registry);
        if (label_route(known, each, &labels) &&
            (each->service != known->unclaimed || each->counters.latency_us.count > 0))
            metrics_put_histogram(page, LABELS(HANDLER_LABELS(&labels)), &each->counters.latency_us,
                                  &histogram_microseconds);
    }
}

// --- By service

static double queued(const service *each) {
    return (double)registry_queued(each);
}

static double serving_workers(const service *each) {
    double count = 0;
    LIST_EACH (link, &each->workers) {
        const registry_worker *worker = UM_CONTAINER_OF(link, registry_worker, in_service);
        count += worker->credit > 0 && !worker->is_draining;
    }
    return count;
}

static double mean_load(const service *each) {
    double sum = 0, count = 0;
    LIST_EACH (link, &each->workers) {
        sum += UM_CONTAINER_OF(link, registry_worker, in_service)->usage.load;
        count++;
    }
    return count > 0 ? sum / count : 0;
}

static double waited_seconds(const service *each) {
    return (double)each->counters.waited_ms / 1000;
}

static double resends(const service *each) {
    return (double)each->counters.resends;
}

static double workers_lost(const service *each) {
    return (double)each->counters.workers_lost;
}

static const struct {
    void (*begin)(metrics_page *page, const char *name, const char *help);
    const char *name, *help;
    double (*read)(const service *each);
} service_families[] = {
    {metrics_begin_gauge, "umpire_queue_depth", "Requests waiting for a worker.", queued},
    {metrics_begin_gauge, "umpire_workers", "Workers that are taking requests.", serving_workers},
    {metrics_begin_gauge, "umpire_service_load_ratio",
     "The share of their time that the workers work, or wait for a processor.", mean_load},
    {metrics_begin_counter, "umpire_queue_wait_seconds_total",
     "Time that the jobs of all batches had waited for a worker.", waited_seconds},
    {metrics_begin_counter, "umpire_resends_total",
     "Requests sent again because a worker or its commit went unanswered.", resends},
    {metrics_begin_counter, "umpire_workers_lost_total", "Workers that left without draining.",
     workers_lost},
};

// One that was scaled to nothing on purpose must raise no alert.
static bool is_reported(const registry *known, const service *each) {
    return each != known->unclaimed && !(each->is_retired && list_is_empty(&each->workers));
}

static void put_services(const registry *known, metrics_page *page) {
    for (size_t i = 0; i < UM_COUNT_OF(service_families); i++) {
        service_families[i].begin(page, service_families[i].name, service_families[i].help);
        LIST_EACH (link, &known->services) {
            const service *each = UM_CONTAINER_OF(link, service, in_registry);
            if (is_reported(known, each))
                metrics_put_fraction(page, LABELS("service", each->name),
                                     service_families[i].read(each));
        }
    }
    metrics_begin_histogram(page, "umpire_batch_jobs", "Jobs in each batch sent to a worker.");
    LIST_EACH (link, &known->services) {
        const service *each = UM_CONTAINER_OF(link, service, in_registry);
        if (is_reported(known, each))
            metrics_put_histogram(page, LABELS("service", each->name), &each->counters.batch_sizes,
                                  &histogram_batch_sizes);
    }
}

// --- The gateway's own

static void put_gateway(const gateway *self, metrics_page *page) {
    int64_t warnings = 0;
    for (size_t i = 0; i < HEALTH_CONCERNS; i++)
        warnings += i != HEALTH_MEMORY && self->redis.problems[i][0] != '\0';
    metrics_begin_gauge(page, "umpire_gateway_ready", "1 while /readyz says so.");
    metrics_put(page, NULL, gateway_is_ready(self));
    metrics_begin_gauge(page, "umpire_gateway_clients", "Connections and sessions, of any kind.");
    metrics_put(page, NULL, (int64_t)self->peer_table.peers.count);
    metrics_begin_gauge(page, "umpire_gateway_players", "Players connected or lately seen.");
    metrics_put(page, NULL, (int64_t)self->peer_table.players.count);
    metrics_begin_gauge(page, "umpire_addresses_at_storage_budget",
                        "Addresses refused for --address-storage-mb in the last ten minutes.");
    metrics_put(page, NULL, (int64_t)self->budgets.refused_count);
    metrics_begin_counter(page, "umpire_storage_budget_refusals_total", "Requests refused for it.");
    metrics_put(page, NULL, (int64_t)self->budgets.refusals);
    metrics_begin_gauge(page, "umpire_redis_warnings",
                        "Ways in which Redis is unfit, as umpire status lists them.");
    metrics_put(page, NULL, warnings);
    metrics_begin_gauge(page, "umpire_redis_memory_used_bytes", "Of the fullest primary.");
    metrics_put(page, NULL, self->redis.used_bytes);
    metrics_begin_gauge(page, "umpire_redis_memory_max_bytes", "Its maxmemory, or 0 for none.");
    metrics_put(page, NULL, self->redis.max_bytes);
}

static void put_counts(metrics_page *page, const outbox_counts *counts) {
    metrics_put(page, LABELS("state", "waiting"), counts->waiting);
    metrics_put(page, LABELS("state", "overdue"), counts->overdue);
    metrics_put(page, LABELS("state", "parked"), counts->parked);
}

static void put_census(const gateway *self, metrics_page *page) {
    metrics_begin_gauge(page, "umpire_messages", "The cluster's undelivered messages and scores.");
    put_counts(page, &self->messages);
    metrics_begin_gauge(page, "umpire_timers", "The cluster's timers that have yet to fire.");
    put_counts(page, &self->timers);
}

void gateway_put_metrics(const gateway *self, metrics_page *page) {
    put_handlers(self, page);
    put_services(&self->dispatch.registry, page);
    put_gateway(self, page);
    put_census(self, page);
}
