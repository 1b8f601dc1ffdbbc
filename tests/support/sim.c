// The simulation's time, network and schedule of faults.
#include "support/sim_parts.h"

#include "codec/decode.h"
#include "codec/json.h"
#include "proto/limits.h"
#include "support/check.h"

#include <inttypes.h>
#include <malloc.h>
#include <sodium.h>
#include <stdio.h>
#include <stdlib.h>

enum { LATENCY_MAX_MS = 2, FAULTS_MAX = 16, CALM_MAX_MS = 60000, CALM_STEP_MS = 1000 };

// libsodium gives its generator no context, so this one has to be global.
static uint64_t sodium_state;

static uint32_t seeded_random(void) {
    return (uint32_t)check_random(&sodium_state, UINT64_MAX);
}

static void seeded_bytes(void *const bytes, const size_t size) {
    for (size_t i = 0; i < size; i++)
        ((uint8_t *)bytes)[i] = (uint8_t)seeded_random();
}

static const char *seeded_name(void) {
    return "seeded";
}

void sim_init(void) {
    static randombytes_implementation seeded = {
        .implementation_name = seeded_name, .random = seeded_random, .buf = seeded_bytes};
    UM_ENSURE(randombytes_set_implementation(&seeded) == 0 && sodium_init() >= 0);
    // Otherwise each gateway's token cache is cleared by hand, which is half the cost of a run.
    mallopt(M_MMAP_THRESHOLD, 1024 * 1024);
    mallopt(M_TRIM_THRESHOLD, 4 * 1024 * 1024);
}

int64_t sim_between(simulation *self, int64_t low, int64_t high) {
    return low + (int64_t)check_random(&self->random, high - low + 1);
}

bool sim_strikes(simulation *self, unsigned per_thousand) {
    bool strikes = self->now_ms < SIM_STORM_MS && check_random(&self->random, 1000) < per_thousand;
    self->result.counts[SIM_FAULTS] += strikes;
    return strikes;
}

int64_t sim_outage_ms(simulation *self) {
    static const int64_t bounds_ms[] = {
        1, LIMIT_SILENCE_MS, LIMIT_DEADLINE_MS - LIMIT_CLOCK_SKEW_MS,
        LIMIT_DEADLINE_MS + LIMIT_CLOCK_SKEW_MS, INT64_C(2) * LIMIT_DEADLINE_MS};
    int64_t band = sim_between(self, 0, 3);
    return sim_between(self, bounds_ms[band], bounds_ms[band + 1]);
}

fake_clock sim_clock(const simulation *self, int64_t skew_ms) {
    fake_clock clock = FAKE_CLOCK_START;
    fake_clock_advance(&clock, self->now_ms);
    clock.wall_ms += self->leapt_ms + skew_ms;
    return clock;
}

void sim_leap(simulation *self, int64_t ms) {
    sim_trace(self, um_text_of(""), "the clocks leap by %" PRId64 " ms", ms);
    self->leapt_ms += ms;
    for (size_t i = 0; i < SIM_GATEWAYS; i++)
        self->gateways[i].core.dispatch.redis_offset_ms += ms;
}

void sim_after(simulation *self, int64_t ms, sim_event event) {
    sim_event *kept = um_arena_alloc(self->memory, 1, sizeof *kept);
    *kept = event;
    kept->at_ms = self->now_ms + ms;
    kept->in_schedule = (list){0};
    if (event.message.size > 0)
        kept->message = um_arena_copy(self->memory, event.message);
    list *later = self->schedule.next;
    while (later != &self->schedule &&
           UM_CONTAINER_OF(later, sim_event, in_schedule)->at_ms <= kept->at_ms)
        later = later->next;
    list_append(later, &kept->in_schedule);
}

void sim_send(simulation *self, sim_event event, bool may_repeat) {
    if (sim_strikes(self, self->fault_rates.lose))
        return;
    bool is_delayed = sim_strikes(self, self->fault_rates.delay);
    sim_after(self, is_delayed ? sim_outage_ms(self) : sim_between(self, 0, LATENCY_MAX_MS), event);
    if (may_repeat && sim_strikes(self, self->fault_rates.repeat))
        sim_after(self, sim_between(self, 0, 1) ? sim_outage_ms(self) : LATENCY_MAX_MS, event);
}

// Workers that stand still are stacked, so one goes on no sooner than those that stopped after it.
void sim_pass(simulation *self, int64_t ms) {
    int64_t until_ms = self->now_ms + ms;
    while (!self->result.has_failed && !list_is_empty(&self->schedule)) {
        sim_event *next = UM_CONTAINER_OF(self->schedule.next, sim_event, in_schedule);
        if (next->at_ms > until_ms)
            break;
        list_remove(&next->in_schedule);
        self->now_ms = next->at_ms;
        next->act(self, next);
    }
    if (self->now_ms < until_ms)
        self->now_ms = until_ms;
}

void sim_trace(simulation *self, um_text message, const char *format, ...) {
    uint64_t key[2] = {self->result.digest, self->now_ms};
    crypto_shorthash((uint8_t *)&self->result.digest, (const uint8_t *)message.data, message.size,
                     (const uint8_t *)key);
    if (!self->with_trace)
        return;
    um_buffer line = {0};
    va_list arguments;
    va_start(arguments, format);
    um_buffer_vprintf(&line, format, arguments);
    va_end(arguments);
    if (message.size > 0) {
        um_buffer_append_byte(&line, ' ');
        um_json_print(&line, decode_own(self->memory, message));
    }
    printf("%6" PRId64 " %s\n", self->now_ms, um_buffer_string(&line));
    fflush(stdout);
    um_buffer_fini(&line);
}

bool sim_expect(simulation *self, bool holds, const char *format, ...) {
    if (holds || self->result.has_failed)
        return holds;
    self->result.has_failed = true;
    va_list arguments;
    va_start(arguments, format);
    um_problem_vdescribe(&self->result.why, format, arguments);
    va_end(arguments);
    return false;
}

// Any two clocks are within the allowed skew, and often as far apart as it lets them be.
static int64_t draw_skew_ms(simulation *self) {
    int64_t most_ms = LIMIT_CLOCK_SKEW_MS / 2;
    return sim_between(self, 0, 1) ? sim_between(self, -1, 1) * most_ms
                                   : sim_between(self, -most_ms, most_ms);
}

static void step_clocks(simulation *self) {
    self->store_skew_ms = draw_skew_ms(self);
    for (size_t i = 0; i < SIM_GATEWAYS; i++)
        self->gateways[i].skew_ms = draw_skew_ms(self);
    for (size_t i = 0; i < SIM_WORKERS; i++)
        self->workers[i].skew_ms = draw_skew_ms(self);
}

static void inject_fault(simulation *self, const sim_event *event) {
    enum { KILL_WORKER, FREEZE_WORKER, RESTART_GATEWAY, FREEZE_GATEWAY, BREAK_STORE, STEP_CLOCKS };
    um_text none = um_text_of("");
    int64_t ms = sim_outage_ms(self);
    self->result.counts[SIM_FAULTS]++;
    switch (sim_between(self, KILL_WORKER, STEP_CLOCKS)) {
    case KILL_WORKER:
        sim_kill_worker(self, &self->workers[event->worker]);
        break;
    case FREEZE_WORKER:
        sim_trace(self, none, "worker %zu freezes for %" PRId64 " ms", event->worker, ms);
        self->workers[event->worker].thaws_ms = self->now_ms + ms;
        break;
    case RESTART_GATEWAY:
        sim_restart_gateway(self, event->gateway, sim_between(self, 0, 1) ? ms : 1);
        break;
    case FREEZE_GATEWAY:
        sim_freeze_gateway(self, event->gateway, ms);
        break;
    case BREAK_STORE:
        self->store_fault =
            (fake_store_health)sim_between(self, FAKE_STORE_DOWN, FAKE_STORE_LOSES_ANSWER);
        self->store_heals_ms = self->now_ms + ms / 2;
        sim_trace(self, none, "the store's health is %d for %" PRId64 " ms", (int)self->store_fault,
                  ms / 2);
        break;
    default:
        sim_trace(self, none, "the clocks step");
        step_clocks(self);
    }
}

static unsigned draw_rate(simulation *self, int64_t most) {
    return sim_between(self, 0, 1) ? (unsigned)sim_between(self, 1, most) : 0;
}

static void plan_storm(simulation *self) {
    // One at a time, since C leaves the order of an initializer's calls open.
    self->fault_rates.lose = draw_rate(self, 30);
    self->fault_rates.repeat = draw_rate(self, 200);
    self->fault_rates.delay = draw_rate(self, 30);
    self->fault_rates.stall = draw_rate(self, 300);
    self->fault_rates.freeze = draw_rate(self, 40);
    self->fault_rates.die = draw_rate(self, 30);
    self->fault_rates.cut_off = draw_rate(self, 60);
    step_clocks(self);
    for (int64_t left = sim_between(self, 0, FAULTS_MAX); left > 0; left--) {
        sim_event event = {.act = inject_fault, .gateway = sim_between(self, 0, SIM_GATEWAYS - 1)};
        event.worker = sim_between(self, 0, (int64_t)self->scenario->worker_count - 1);
        sim_after(self, sim_between(self, 0, SIM_STORM_MS), event);
    }
}

static bool is_settled(const simulation *self, um_problem *why) {
    return sim_is_answered(self, why) &&
           (!self->scenario->is_settled || self->scenario->is_settled(self, why));
}

sim_result sim_run(uint64_t seed, sim_options options) {
    sodium_state = ~seed;
    simulation *self = um_memory_new(1, sizeof *self);
    self->random = seed;
    self->scenario = options.subject == SIM_OF_MESSAGES ? &sim_transfers : &sim_requests;
    self->with_trace = options.with_trace;
    self->memory = um_arena_new();
    list_init(&self->schedule);
    plan_storm(self);
    sim_start_servers(self);
    self->store.ignores_marks = options.without_marks;
    self->store.ignores_delivery_deadlines = options.without_delivery_deadlines;
    sim_start_clients(self);

    // By the end of this, whatever the storm held back has been let go.
    sim_pass(self, SIM_STORM_MS + 2 * LIMIT_DEADLINE_MS);
    um_problem why;
    while (!self->result.has_failed && !is_settled(self, &why) &&
           sim_expect(self, self->now_ms < SIM_STORM_MS + CALM_MAX_MS, "%s", why.text))
        sim_pass(self, CALM_STEP_MS);
    if (self->scenario->check_end)
        self->scenario->check_end(self);

    sim_stop_servers(self);
    sim_result result = self->result;
    um_buffer_fini(&self->requests);
    fake_set_fini(&self->economy.undelivered);
    writer_fini(&self->out);
    um_arena_destroy(&self->memory);
    free(self);
    return result;
}
