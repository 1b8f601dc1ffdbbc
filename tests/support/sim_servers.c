// What the gateway's and the workers' main loops do, as events.
#include "support/sim_parts.h"

#include "codec/decode.h"
#include "proto/limits.h"
#include "proto/wire.h"
#include "store/known_handlers.h"

#include <inttypes.h>

static void reach_worker(simulation *self, const sim_event *event);

// --- Gateways

static gateway_time read_clock(void *context) {
    sim_gateway *front = context;
    fake_clock clock = sim_clock(front->owner, front->skew_ms);
    bool was_stopped = front->was_stopped;
    front->was_stopped = false;
    return (gateway_time){
        .steady_ms = clock.steady_ms, .wall_ms = clock.wall_ms, .was_stopped = was_stopped};
}

// A refusal with no requestId leaves no receipt, so the gateway relies on ZeroMQ to deliver a
// first batch at most once. Deliveries, and jobs that it has marked as re-sent, may come any number
// of times.
static bool may_come_twice(const um_value *message) {
    const um_value *jobs = um_at(message, 3);
    for (size_t i = 0; i < um_count(jobs); i++) {
        if (!(um_int(um_at(um_at(jobs, i), JOB_AT_FLAGS), 0) &
              (JOB_RESENT | JOB_MESSAGE | JOB_TIMER)))
            return false;
    }
    return true;
}

static bool send_to_worker(void *context, um_text address, um_text message) {
    sim_gateway *front = context;
    simulation *self = front->owner;
    sim_event event = {.act = reach_worker, .gateway = front - self->gateways, .message = message};
    memcpy(&event.address, address.data, sizeof event.address);
    event.worker = event.address % SIM_WORKERS;
    const sim_worker *worker = &self->workers[event.worker];
    if (worker->is_dead || worker->address != event.address)
        return worker->dies_quietly;
    const um_value *items = decode_own(self->memory, message);
    if (um_int(um_at(items, 0), 0) != WIRE_PROBE)
        sim_send(self, event, may_come_twice(items));
    return true;
}

bool sim_reach_gateway(simulation *self, const sim_event *event) {
    const sim_gateway *front = &self->gateways[event->gateway];
    bool is_frozen = front->thaws_ms > self->now_ms;
    if (front->is_up && is_frozen)
        sim_after(self, front->thaws_ms - self->now_ms, *event);
    return front->is_up && !is_frozen;
}

static void work(simulation *self, const sim_event *event) {
    sim_gateway *front = &self->gateways[event->gateway];
    // An earlier turn has replaced this one.
    if (front->works_ms > self->now_ms || !sim_reach_gateway(self, event))
        return;
    front->works_ms = INT64_MAX;
    sim_wake_gateway(self, event->gateway, gateway_work(&front->core));
    stall_see_idle(&front->core.dispatch.stall);
}

void sim_wake_gateway(simulation *self, size_t index, int64_t after_ms) {
    sim_gateway *front = &self->gateways[index];
    if (front->works_ms <= self->now_ms + after_ms)
        return;
    front->works_ms = self->now_ms + after_ms;
    sim_after(self, after_ms, (sim_event){.act = work, .gateway = index});
}

// A worker's socket reconnects by itself, so this may have been meant for an earlier gateway.
static void reach_gateway(simulation *self, const sim_event *event) {
    if (!sim_reach_gateway(self, event))
        return;
    sim_trace(self, event->message, "worker %zu > gateway %zu", event->worker, event->gateway);
    um_text address = {(const char *)&event->address, sizeof event->address};
    gateway_hear_worker(&self->gateways[event->gateway].core, address, event->message);
    sim_wake_gateway(self, event->gateway, 0);
}

// What a gateway reads from Redis along with its keys.
static void remember_handlers(const sim_scenario *scenario, gateway *core) {
    const um_service *const *services = scenario->services;
    um_writer out = {0};
    um_open_array(&out, NULL);
    for (size_t i = 0; i < scenario->worker_count; i++) {
        if (i == 0 || services[i] != services[i - 1])
            known_handlers_put(&out, services[i]->name, services[i]->handlers);
    }
    registry_remember(&core->dispatch.registry, writer_finish(&out));
    writer_fini(&out);
}

static void start_gateway(simulation *self, const sim_event *event) {
    static const peer_transport transport = {.reply = sim_take_reply, .is_trusted = true};
    sim_gateway *front = &self->gateways[event->gateway];
    *front = (sim_gateway){
        .owner = self, .is_up = true, .skew_ms = front->skew_ms, .works_ms = INT64_MAX};
    gateway_init(&front->core, &(gateway_settings){
                                   .workers = {.send = send_to_worker, .context = front},
                                   .read_clock = read_clock,
                                   .clock_context = front,
                               });
    front->core.keys = (keyring){.keys = {{.id = 1}}, .key_count = 1};
    fake_clock common = sim_clock(self, 0);
    front->core.dispatch.redis_offset_ms = common.wall_ms - common.steady_ms;
    remember_handlers(self->scenario, &front->core);
    if (self->scenario->brief_gateway)
        self->scenario->brief_gateway(self, &front->core);
    peers_add_peer(&front->core.peer_table, &front->peer, &transport);
    sim_trace(self, um_text_of(""), "gateway %zu starts", event->gateway);
    sim_wake_gateway(self, event->gateway, 0);
}

static void stop_gateway(sim_gateway *front) {
    if (!front->is_up)
        return;
    front->is_up = false;
    peers_remove_peer(&front->core.peer_table, &front->peer, front->core.now.steady_ms);
    gateway_fini(&front->core);
}

void sim_restart_gateway(simulation *self, size_t index, int64_t after_ms) {
    if (!self->gateways[index].is_up)
        return;
    sim_trace(self, um_text_of(""), "gateway %zu dies", index);
    stop_gateway(&self->gateways[index]);
    sim_after(self, after_ms, (sim_event){.act = start_gateway, .gateway = index});
}

// A long freeze comes with no signal, as when a virtual machine is paused.
void sim_freeze_gateway(simulation *self, size_t index, int64_t ms) {
    sim_gateway *front = &self->gateways[index];
    if (front->thaws_ms > self->now_ms + ms)
        return;
    sim_trace(self, um_text_of(""), "gateway %zu freezes for %" PRId64 " ms", index, ms);
    front->thaws_ms = self->now_ms + ms;
    front->was_stopped = ms <= STALL_GAP_MS;
}

// --- Workers

static void tell_gateway(simulation *self, const sim_worker *worker, size_t to, um_text message) {
    sim_event event = {
        .act = reach_gateway,
        .gateway = to,
        .worker = worker - self->workers,
        .address = worker->address,
        .message = message,
    };
    sim_send(self, event, true);
}

static void tell_gateways(simulation *self, const sim_worker *worker, um_text message) {
    for (size_t i = 0; i < SIM_GATEWAYS; i++)
        tell_gateway(self, worker, i, message);
}

static void count_fenced(simulation *self, um_text results) {
    static const char words[] = "overtaken";
    self->result.counts[SIM_FENCED] +=
        memmem(results.data, results.size, words, sizeof words - 1) != NULL;
}

static void serve(simulation *self, const sim_event *event) {
    sim_worker *worker = &self->workers[event->worker];
    if (worker->is_dead || worker->is_serving || worker->thaws_ms > self->now_ms ||
        worker->batch_count == 0)
        return;
    // More batches may arrive while it stands still.
    const sim_worker taken = *worker;
    worker->batch_count = 0;
    um_text results[SIM_INBOX_MAX];
    worker->is_serving = true;
    worker->clock = sim_clock(self, worker->skew_ms);
    fake_worker_serve(worker->process, taken.batches, results, taken.batch_count);
    worker->is_serving = false;
    for (size_t i = 0; i < taken.batch_count && !worker->is_dead; i++) {
        count_fenced(self, results[i]);
        tell_gateway(self, worker, taken.senders[i], results[i]);
    }
    um_arena_clear(worker->process->host.memory);
    sim_after(self, 0, *event);
}

static void reach_worker(simulation *self, const sim_event *event) {
    sim_worker *worker = &self->workers[event->worker];
    if (worker->is_dead || worker->address != event->address)
        return;
    if (worker->thaws_ms > self->now_ms) {
        sim_after(self, worker->thaws_ms - self->now_ms, *event);
        return;
    }
    sim_trace(self, event->message, "gateway %zu > worker %zu", event->gateway, event->worker);
    int64_t kind = um_int(um_at(decode_own(self->memory, event->message), 0), 0);
    if (kind == WIRE_WHO) {
        tell_gateway(self, worker, event->gateway, fake_worker_hello(worker->process));
    } else if (kind == WIRE_BATCH && worker->batch_count < SIM_INBOX_MAX) {
        worker->senders[worker->batch_count] = event->gateway;
        worker->batches[worker->batch_count++] = event->message;
        sim_after(self, sim_between(self, 0, 1), (sim_event){serve, .worker = event->worker});
    }
}

static void start_worker(simulation *self, size_t index) {
    enum { CREDIT_LOW = 3, SLOW_JOB_US = 3000 };
    sim_worker *worker = &self->workers[index];
    fake_worker_destroy(&worker->process);
    *worker = (sim_worker){
        .owner = self,
        .store = sim_store_interface(),
        .address = ++self->last_address * SIM_WORKERS + index,
        .skew_ms = worker->skew_ms,
        .dies_quietly = worker->dies_quietly,
        .credit = sim_between(self, 0, 1) ? LIMIT_BATCH_JOBS : sim_between(self, 1, CREDIT_LOW),
    };
    const um_service *offered = self->scenario->services[index];
    worker->process =
        fake_worker_new(offered, &worker->store, &worker->clock, (int64_t)worker->address);
    worker->process->credit = worker->credit;
    worker->process->job_us = sim_between(self, 0, 1) * SLOW_JOB_US;
    tell_gateways(self, worker, fake_worker_hello(worker->process));
}

// Heartbeats come from a thread of their own, so they go on while a worker waits for the store.
static void beat(simulation *self, const sim_event *event) {
    sim_worker *worker = &self->workers[event->worker];
    sim_after(self, LIMIT_HEARTBEAT_MS, *event);
    if (worker->is_dead) {
        if (!worker->is_serving && worker->restarts_ms <= self->now_ms)
            start_worker(self, event->worker);
    } else if (worker->thaws_ms <= self->now_ms) {
        if (self->store_heals_ms <= self->now_ms || self->store_fault != FAKE_STORE_DOWN)
            worker->process->credit = worker->credit;
        tell_gateways(self, worker, fake_worker_heartbeat(worker->process));
        if (worker->batch_count > 0)
            sim_after(self, 0, (sim_event){serve, .worker = event->worker});
    }
}

void sim_kill_worker(simulation *self, sim_worker *worker) {
    sim_trace(self, um_text_of(""), "worker %td dies", worker - self->workers);
    worker->is_dead = true;
    worker->dies_quietly = sim_between(self, 0, 2) == 0;
    worker->restarts_ms = self->now_ms + sim_outage_ms(self) / 4;
}

void sim_start_servers(simulation *self) {
    fake_store_init(&self->store, &self->store_clock);
    for (size_t i = 0; i < SIM_GATEWAYS; i++)
        start_gateway(self, &(sim_event){.gateway = i});
    for (size_t i = 0; i < self->scenario->worker_count; i++) {
        start_worker(self, i);
        sim_after(self, sim_between(self, 1, LIMIT_HEARTBEAT_MS), (sim_event){beat, .worker = i});
    }
}

void sim_stop_servers(simulation *self) {
    for (size_t i = 0; i < SIM_GATEWAYS; i++)
        stop_gateway(&self->gateways[i]);
    for (size_t i = 0; i < SIM_WORKERS; i++)
        fake_worker_destroy(&self->workers[i].process);
    fake_store_fini(&self->store);
    fake_set_fini(&self->claims);
    fake_set_fini(&self->given_up);
}
