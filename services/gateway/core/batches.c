// The dealings with workers: who is there, one batch out with each, and what a failure costs.
#include "dispatch.h"

#include "base/dev.h"
#include "base/log.h"
#include "proto/wire.h"

#include <inttypes.h>

enum {
    BATCH_BYTES_MAX = 4 * 1024 * 1024,
    // A worker may be unable to commit them together, and more would crowd out other players.
    BATCH_DELIVERIES_PER_PLAYER = 32,
    // A batch that has been out this long lets idle workers take the queue behind it.
    SLOW_BATCH_MS = 25,
    // And this long, what was tied to its worker, though two workers on a record undo each other.
    STUCK_BATCH_MS = 250,
    PROBE_MS = 100,
    // The replies to this many take long enough that the next batch is sent ahead of them.
    LONG_BATCH_JOBS = 32,
    // A request is started with this long left, however slow its worker has been.
    TIME_NEEDED_MS_MAX = 250,
    // The first death may be anyone's fault. After it the request goes alone.
    DEATHS_UNTIL_SUSPECT = 2,
    // For one that kills workers outside its handler, and so leaves no mark.
    DEATHS_UNTIL_SETTLED = 6,
};

static um_writer *open_message(dispatcher *self, wire_kind kind) {
    writer_clear(&self->out);
    um_open_array(&self->out, NULL);
    um_put_int(&self->out, NULL, kind);
    return &self->out;
}

static bool send_message(dispatcher *self, um_text address) {
    return self->workers.send(self->workers.context, address, writer_finish(&self->out));
}

static bool tell(dispatcher *self, um_text address, wire_kind kind) {
    open_message(self, kind);
    return send_message(self, address);
}

static void give_back(const dispatcher *self, request_queue *queue) {
    for (size_t left = queue->count; left > 0; left--)
        dispatch_requeue(self, request_queue_last(queue));
}

static void give_all_back(const dispatcher *self, registry_worker *worker) {
    give_back(self, &worker->queue);
    give_back(self, &worker->records);
    give_back(self, &worker->records_backlog);
    give_back(self, &worker->deliveries);
}

static void drop_worker(dispatcher *self, registry_worker *worker, const char *reason) {
    log_line(worker->is_draining && worker->batch.count == 0 ? "info" : "warning",
             "%s (pid %" PRId64 " on %s) %s; re-sending %zu requests", worker->service->name,
             worker->pid, worker->host, reason, worker->batch.count);
    worker->service->counters.workers_lost += !worker->is_draining;
    if (!worker->is_draining)
        worker->service->troubled_ms = self->now->wall_ms;
    worker->credit = 0;
    give_all_back(self, worker);
    while (worker->batch.count > 0) {
        gateway_request *request = request_queue_last(&worker->batch);
        request->deaths++;
        request->flags |= (request->deaths >= DEATHS_UNTIL_SUSPECT ? JOB_SUSPECT : 0) |
                          (request->deaths >= DEATHS_UNTIL_SETTLED ? JOB_SETTLE : 0);
        dispatch_resend(self, request);
    }
    registry_remove_worker(&self->registry, worker);
}

static void set_credit(const dispatcher *self, registry_worker *worker, const um_value *credit) {
    int64_t jobs = um_int(credit, 0);
    worker->credit = jobs < 0 ? 0 : jobs > LIMIT_BATCH_JOBS ? LIMIT_BATCH_JOBS : (size_t)jobs;
    if (worker->credit == 0)
        give_all_back(self, worker);
    // Its queue was filled for a faster worker than it has turned out to be.
    else if (worker->queue.count > 2 * worker->credit)
        give_back(self, &worker->queue);
}

typedef struct {
    size_t bytes;
    uint8_t deliveries[1024]; // by some bits of their player's id; a clash only makes one wait
} batch_tally;

// A worker would send the rest back, and they would keep other players' out of the batch.
static bool tally_delivery(batch_tally *self, const gateway_request *request) {
    if (!request_is_delivery(request) || request_is_for_shared_record(request))
        return true;
    uint32_t bits;
    memcpy(&bits, request->target.bytes, sizeof bits);
    uint8_t *count = &self->deliveries[bits % sizeof self->deliveries];
    if (*count == BATCH_DELIVERIES_PER_PLAYER)
        return false;
    ++*count;
    return true;
}

// One slow batch may have been a stall, so the quicker of two counts. A request that is sent again
// may need only its receipt.
static bool is_too_late(const dispatcher *self, const registry_worker *worker,
                        const gateway_request *request) {
    int64_t left_ms = request->arrived.steady_ms + LIMIT_DEADLINE_MS - self->now->steady_ms;
    return left_ms < TIME_NEEDED_MS_MAX && left_ms < worker->took_ms[0] &&
           left_ms < worker->took_ms[1] && !(request->flags & JOB_RESENT) &&
           !request_is_delivery(request);
}

// Moves requests into the worker's batch while they fit. False once nothing more may join it.
static bool fill_batch(const dispatcher *self, registry_worker *worker, request_queue *from,
                       batch_tally *tally) {
    LIST_EACH (link, &from->requests) {
        gateway_request *request = UM_CONTAINER_OF(link, gateway_request, in_queue);
        bool goes_alone = request->deaths > 0;
        if (!registry_worker_serves(worker, request->route) || is_too_late(self, worker, request))
            continue;
        if (goes_alone && worker->batch.count > 0)
            return false;
        if (!budgets_let_start(self->budgets, request) || !tally_delivery(tally, request))
            continue;
        request_append_to(request, &worker->batch);
        request->is_with_worker = true;
        tally->bytes += request->bytes + request->answers.size;
        if (goes_alone || worker->batch.count >= worker->credit || tally->bytes > BATCH_BYTES_MAX)
            return false;
    }
    return true;
}

static bool fill_from_slow_workers(const dispatcher *self, registry_worker *worker,
                                   batch_tally *tally) {
    LIST_EACH (link, &worker->service->workers) {
        registry_worker *other = UM_CONTAINER_OF(link, registry_worker, in_service);
        int64_t out_ms = other->batch_id ? self->now->steady_ms - other->batch_sent_ms : 0;
        if (out_ms >= SLOW_BATCH_MS && !fill_batch(self, worker, &other->queue, tally))
            return false;
        if (out_ms >= STUCK_BATCH_MS && !(fill_batch(self, worker, &other->records, tally) &&
                                          fill_batch(self, worker, &other->deliveries, tally)))
            return false;
    }
    return true;
}

static bool fill_with_requests(const dispatcher *self, registry_worker *worker,
                               batch_tally *tally) {
    service *owner = worker->service;
    bool records_first = worker->turn & 2;
    return (!records_first || fill_batch(self, worker, &worker->records, tally)) &&
           fill_batch(self, worker, &worker->queue, tally) &&
           fill_batch(self, worker, &owner->queue, tally) &&
           (records_first || fill_batch(self, worker, &worker->records, tally)) &&
           fill_from_slow_workers(self, worker, tally) &&
           (!records_first || fill_batch(self, worker, &worker->records_backlog, tally)) &&
           fill_batch(self, worker, &owner->backlog, tally) &&
           (records_first || fill_batch(self, worker, &worker->records_backlog, tally));
}

// Questions go in a batch of their own, so that no slow job holds up their answers. Deliveries and
// requests take turns to go first, as do players and shared records, so that none starves another.
static void choose_batch(const dispatcher *self, registry_worker *worker) {
    batch_tally tally = {0};
    fill_batch(self, worker, &worker->service->questions, &tally);
    if (worker->batch.count > 0)
        return;
    bool deliveries_first = worker->turn & 1;
    if ((!deliveries_first || fill_batch(self, worker, &worker->deliveries, &tally)) &&
        fill_with_requests(self, worker, &tally) && !deliveries_first)
        fill_batch(self, worker, &worker->deliveries, &tally);
    worker->turn += worker->batch.count > 0;
}

static void put_job(const dispatcher *self, um_writer *out, const gateway_request *request,
                    const registry_worker *worker) {
    // A player who is not known here is best taken to be at the worker that all gateways prefer.
    gateway_player *player = request->player, *changed = dispatch_owner_of_record(self, request);
    bool is_cold = changed && changed->last_worker_id != worker->id;
    if (changed)
        changed->last_worker_id = worker->id;
    bool is_delivery = request_is_delivery(request);
    um_open_array(out, NULL);
    um_put_int(out, NULL, request->sequence);
    um_put_int(out, NULL, request->route->id);
    um_put_int(out, NULL, request->flags | (is_cold ? JOB_COLD : 0));
    const player_id *caller = request_player(request);
    if (caller)
        um_put_bytes(out, NULL, caller->bytes, sizeof caller->bytes);
    else
        um_put_nil(out, NULL);
    um_put_int(out, NULL, request->time_ms);
    um_put_int(out, NULL,
               is_delivery ? request->delivery.deadline_ms
                           : request->arrived.wall_ms + LIMIT_DEADLINE_MS);
    if (request->reply_to.request_id.size > 0)
        writer_put_encoded(out, NULL, request->reply_to.request_id);
    else
        um_put_nil(out, NULL);
    if (is_delivery)
        um_put_bytes(out, NULL, request->payload.data, request->payload.size);
    else
        writer_put_encoded(out, NULL, request->payload);
    um_open_array(out, NULL);
    writer_put_items(out, um_buffer_text(&request->answers), request->answer_count);
    um_close(out);
    um_put_text(out, NULL, request->address);
    if (request->asker)
        um_put_int(out, NULL, request->asker->sequence);
    else
        um_put_nil(out, NULL);
    if (player) {
        um_put_int(out, NULL, request->read_ms);
        um_put_int(out, NULL, request->unread_ms);
    }
    um_close(out);
}

// False, with the batch given back, if the worker has gone.
static bool send_batch(dispatcher *self, registry_worker *worker) {
    worker->batch_id = ++self->last_batch_id;
    worker->batch_sent_ms = worker->probed_ms = self->now->steady_ms;
    um_writer *out = open_message(self, WIRE_BATCH);
    um_put_int(out, NULL, self->boot);
    um_put_int(out, NULL, worker->batch_id);
    um_open_array(out, NULL);
    service_counters *counters = &worker->service->counters;
    histogram_add(&counters->batch_sizes, &histogram_batch_sizes, (int64_t)worker->batch.count);
    LIST_EACH (link, &worker->batch.requests) {
        const gateway_request *request = UM_CONTAINER_OF(link, gateway_request, in_queue);
        counters->waited_ms += self->now->steady_ms - request->queued_ms;
        // An address that has sent more than its share has only itself to blame.
        if (!request_is_delivery(request) && (!request->share || request->is_in_front) &&
            dispatch_has_waited_too_long(self, request))
            worker->service->troubled_ms = self->now->wall_ms;
        put_job(self, out, request, worker);
    }
    um_close(out);
    int64_t troubled_ms = worker->service->troubled_ms;
    um_put_int(out, NULL, troubled_ms > self->resumed_ms ? troubled_ms : self->resumed_ms);
    if (send_message(self, worker->link.key))
        return true;
    give_back(self, &worker->batch);
    worker->batch_id = 0;
    return false;
}

static bool send_batches_of(dispatcher *self, service *owner) {
    LIST_EACH (link, &owner->workers) {
        registry_worker *worker = UM_CONTAINER_OF(link, registry_worker, in_service);
        if (worker->batch_id || worker->credit == 0)
            continue;
        choose_batch(self, worker);
        if (worker->batch.count == 0 && owner->queue.count + worker->records.count == 0) {
            intake_lift(&owner->intake);
            intake_lift(&worker->records_intake);
        }
        if (worker->batch.count > 0 && !send_batch(self, worker)) {
            drop_worker(self, worker, "is gone");
            return false;
        }
    }
    return true;
}

void dispatch_send_batches(dispatcher *self) {
    if (self->now->steady_ms - self->last_sending_ms > LIMIT_SILENCE_MS)
        self->resumed_ms = self->now->wall_ms;
    self->last_sending_ms = self->now->steady_ms;
    LIST_EACH (link, &self->registry.services) {
        service *owner = UM_CONTAINER_OF(link, service, in_registry);
        // What a lost worker gave back is offered to the others at once.
        while (!send_batches_of(self, owner))
            continue;
    }
}

static void hear_hello(dispatcher *self, um_text address, const um_value *message) {
    um_problem why;
    registry_worker *worker = registry_enrol(&self->registry, address, message, &why);
    if (!worker) {
        rejections_note(&self->rejections, um_at(message, 3), &why, self->now->steady_ms);
        um_put_string(open_message(self, WIRE_REJECTED), NULL, why.text);
        send_message(self, address);
        return;
    }
    rejections_forget(&self->rejections, um_at(message, 3));
    worker->heard_ms = self->now->steady_ms;
    set_credit(self, worker, um_at(message, 2));
    // Its handlers may have changed, and may have been another service's.
    give_all_back(self, worker);
    dispatch_follow_routes(self);
}

static void count_served(const dispatcher *self, registry_worker *worker,
                         const gateway_request *request, const um_value *result) {
    int64_t outcome = um_int(um_at(result, 1), OUTCOME_UNSURE);
    if ((outcome == OUTCOME_SUCCESS || outcome == OUTCOME_REFUSED) && !request->asker &&
        !request_is_delivery(request))
        intake_count_served(request_is_for_shared_record(request) ? &worker->records_intake
                                                                  : &worker->service->intake,
                            self->now->steady_ms);
}

// Whether none of the batch goes back to a queue, or sends anything on.
static bool is_settled(const um_value *results) {
    for (size_t i = 0; i < um_count(results); i++) {
        int64_t outcome = um_int(um_at(um_at(results, i), 1), OUTCOME_UNSURE);
        if ((outcome != OUTCOME_SUCCESS && outcome != OUTCOME_REFUSED) ||
            um_count(um_at(results, i)) > RESULT_AT_TIMER)
            return false;
    }
    return true;
}

// Last first, so that those sent back keep their order at the front of the queue.
static void hear_results(dispatcher *self, registry_worker *worker, const um_value *message) {
    if (worker->batch_id == 0 || um_int(um_at(message, 1), 0) != worker->batch_id)
        return;
    worker->batch_id = 0;
    worker->took_ms[1] = worker->took_ms[0];
    worker->took_ms[0] = self->now->steady_ms - worker->batch_sent_ms;
    set_credit(self, worker, um_at(message, 2));
    const um_value *results = um_at(message, 3);
    request_queue settled, *batch = &worker->batch;
    // The worker need not stand idle while the replies are made. A gateway that has itself stood
    // still must first take note of that.
    if (batch->count >= LONG_BATCH_JOBS && is_settled(results) && !self->stall.is_catching_up) {
        request_queue_init(batch = &settled);
        while (worker->batch.count > 0)
            request_append_to(request_queue_first(&worker->batch), batch);
        choose_batch(self, worker);
        if (worker->batch.count > 0)
            send_batch(self, worker);
    }
    for (size_t i = um_count(results); i-- > 0 && batch->count > 0;) {
        // A result with no request is for one that has timed out meanwhile.
        gateway_request *request = request_queue_last(batch);
        if (request->sequence != um_int(um_at(um_at(results, i), 0), 0))
            continue;
        count_served(self, worker, request, um_at(results, i));
        dispatch_take_result(self, worker, request, um_at(results, i));
    }
    while (batch->count > 0)
        dispatch_resend(self, request_queue_last(batch));
}

static void hear_heartbeat(const dispatcher *self, registry_worker *worker,
                           const um_value *message) {
    const um_value *counts = um_at(message, 2);
    set_credit(self, worker, um_at(message, 1));
    worker->served = um_int(um_get(counts, "served"), 0);
    worker->batches = um_int(um_get(counts, "batches"), 0);
    worker->conflicts = um_int(um_get(counts, "conflicts"), 0);
    counters_add_load(&worker->usage,
                      (load_reading){worker->heard_ms, um_number(um_get(counts, "handlerUs"), 0),
                                     um_number(um_get(counts, "busyUs"), 0),
                                     um_number(um_get(counts, "runnableUs"), 0)});
}

void dispatch_hear_worker(dispatcher *self, um_text address, const um_value *message) {
    int64_t kind = um_int(um_at(message, 0), 0);
    registry_worker *worker = registry_find_worker(&self->registry, address);
    if (kind == WIRE_HELLO) {
        hear_hello(self, address, message);
        return;
    }
    // A worker that was dropped is a stranger. Its results no longer count: they were re-sent.
    if (!worker) {
        tell(self, address, kind == WIRE_DRAIN ? WIRE_RELEASED : WIRE_WHO);
        return;
    }
    worker->heard_ms = self->now->steady_ms;
    if (kind == WIRE_RESULTS) {
        hear_results(self, worker, message);
    } else if (kind == WIRE_HEARTBEAT) {
        hear_heartbeat(self, worker, message);
    } else if (kind == WIRE_DRAIN) {
        worker->is_draining = true;
        give_all_back(self, worker);
        tell(self, address, WIRE_RELEASED);
    }
    if (worker->is_draining && worker->batch_id == 0)
        drop_worker(self, worker, "has drained");
}

static void watch_worker(dispatcher *self, registry_worker *worker) {
    int64_t now_ms = self->now->steady_ms;
    bool is_silent = now_ms - worker->heard_ms > LIMIT_SILENCE_MS;
    // Under `umpire dev` a debugger may have stopped it, so only one that is gone is dropped.
    if (!dev_is_on() && is_silent) {
        drop_worker(self, worker, "is silent");
    } else if (!dev_is_on() && worker->batch_id &&
               now_ms - worker->batch_sent_ms > DISPATCH_LAST_CHANCE_MS) {
        drop_worker(self, worker, "has not answered a batch");
    } else if ((worker->batch_id || is_silent) && now_ms - worker->probed_ms >= PROBE_MS) {
        // A ROUTER is not told when a peer leaves, but a send to it fails.
        worker->probed_ms = now_ms;
        if (!tell(self, worker->link.key, WIRE_PROBE))
            drop_worker(self, worker, "is gone");
    }
}

// No request grows older while a debugger holds a worker, since any may be waiting for that one.
static void restart_waits(dispatcher *self) {
    LIST_EACH (link, &self->by_age) {
        gateway_request *request = UM_CONTAINER_OF(link, gateway_request, by_age);
        request->arrived.steady_ms = request->queued_ms = self->now->steady_ms;
        request->arrived.wall_ms = self->now->wall_ms;
    }
}

void dispatch_tick(dispatcher *self) {
    // When it is the gateway that has been frozen, the workers' silence is not theirs.
    bool was_frozen = self->now->steady_ms - self->last_tick_ms > 2 * (int64_t)LIMIT_HEARTBEAT_MS;
    self->last_tick_ms = self->now->steady_ms;
    LIST_EACH (service_link, &self->registry.services) {
        LIST_EACH (link, &UM_CONTAINER_OF(service_link, service, in_registry)->workers) {
            registry_worker *worker = UM_CONTAINER_OF(link, registry_worker, in_service);
            if (was_frozen)
                worker->heard_ms = self->now->steady_ms;
            if (dev_is_on() && worker->batch_id &&
                self->now->steady_ms - worker->batch_sent_ms >= STUCK_BATCH_MS)
                restart_waits(self);
            watch_worker(self, worker);
        }
    }
    dispatch_expire_requests(self);
}
