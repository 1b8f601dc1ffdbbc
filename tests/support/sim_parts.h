// Between the simulation's parts: time and faults, the servers, the clients, and the checks.
#ifndef SUPPORT_SIM_PARTS_H
#define SUPPORT_SIM_PARTS_H

#include "services/gateway/core/gateway.h"
#include "support/fake_store.h"
#include "support/fake_worker.h"
#include "support/ledger.h"
#include "support/purse.h"
#include "support/sim.h"

enum {
    SIM_GATEWAYS = 2,
    SIM_WORKERS = 5,
    SIM_PLAYERS = 5,
    SIM_STORM_MS = 12000,
    SIM_OPERATIONS_MAX = 640,
    SIM_INBOX_MAX = 64,
    SIM_TRANSFERS_MAX = 32,
};

typedef struct simulation simulation;
typedef struct sim_event sim_event;
typedef void sim_action(simulation *self, const sim_event *event);

struct sim_event {
    sim_action *act;
    size_t gateway, worker, operation;
    uint64_t address; // of one life of a worker; for a request, that of the gateway that holds it
    um_text message;

    int64_t at_ms;
    list in_schedule;
};

// How often things go wrong in this run, per thousand chances. Each is off in some runs, since a
// storm of everything at once hides the faults that need the rest to work.
typedef struct {
    unsigned lose, repeat, delay;         // a message
    unsigned stall, freeze, die, cut_off; // a call to the store
} sim_fault_rates;

typedef struct {
    simulation *owner;
    gateway core;
    gateway_peer peer;
    bool is_up;
    bool was_stopped; // by a signal, which it has yet to notice
    int64_t skew_ms, thaws_ms, works_ms;
    // Of the last request that each player had a ruling on, and the last that wrote.
    struct {
        int64_t ruled_sequence, written_sequence, time_ms;
    } players[SIM_PLAYERS];
} sim_gateway;

typedef struct {
    simulation *owner;
    player_store store; // its way to the fake store
    fake_worker *process;
    fake_clock clock;
    uint64_t address;
    bool is_dead, is_serving;
    bool dies_quietly; // its host has gone, so sends to it still succeed
    int64_t skew_ms, thaws_ms, restarts_ms;
    size_t credit;
    um_text batches[SIM_INBOX_MAX];
    size_t senders[SIM_INBOX_MAX], batch_count;
} sim_worker;

// Something that a player wants done once. It may take several requests.
typedef struct {
    uint8_t player;
    uint32_t handler;
    int64_t amount;
    size_t gateway;
    bool has_id;
    uint64_t line;
    int64_t stamp_us; // 0 for a plain requestId
    um_text more;     // an encoded map of its payload's other fields, or empty
    bool is_settled;  // the client has heard a final reply

    size_t position; // in the ledger, from 1; 0 if it is not there
    bool is_acknowledged, is_refused;
    uint64_t first_reply; // a fingerprint
} sim_operation;

// One arrival at a gateway. Its index is its tag.
typedef struct {
    size_t operation, gateway;
    request_uid uid;       // the sequence is 0 unless it was admitted
    size_t changes_before; // in the player's ledger when it arrived
    bool is_answered, has_changed;
} sim_request;

typedef struct {
    token_text token;
    um_text record, entries; // as last seen in the store
    size_t changes;
    int64_t gold[SIM_OPERATIONS_MAX + 1]; // after each number of changes
    int64_t time_ms;
} sim_player;

// What is known of an operation on the purses.
typedef struct sim_record sim_record;
typedef struct {
    unsigned traits;
    const char *timer;
    int64_t at_ms;
    bool is_done[PURSE_DEEDS];
    const sim_record *watchers[PURSE_DEEDS]; // who sent that leg, if a handler must hear of it
} sim_transfer;

// As it was last seen in the store.
struct sim_record {
    player_id id;
    um_text bytes, log;
    int64_t coins;
    const sim_transfer *timers[2];
    bool is_erased, has_expired;
};

typedef struct {
    sim_record records[PURSE_TARGETS + 1]; // the last burns goods
    sim_transfer transfers[SIM_TRANSFERS_MAX];
    fake_set undelivered; // ids, scored with their coins
    int64_t minted, gone; // coins; those that are gone were burnt or erased
    size_t erasures_under_way;
} sim_economy;

// What differs between the subjects.
typedef struct {
    const um_service *services[SIM_WORKERS]; // of each worker
    size_t worker_count;
    void (*start)(simulation *self);
    void (*check_reply)(simulation *self, size_t tag, const um_value *reply);
    // Looks at what a commit has just left in the store.
    void (*check_store)(simulation *self);

    // These may be NULL.
    void (*brief_gateway)(simulation *self, gateway *core); // as it starts
    bool (*is_settled)(const simulation *self, um_problem *why);
    void (*check_end)(simulation *self);
} sim_scenario;

extern const sim_scenario sim_requests, sim_transfers;

struct simulation {
    const sim_scenario *scenario;
    uint64_t random;
    bool with_trace;
    sim_result result;
    um_arena *memory; // lasts for the run
    um_writer out;
    int64_t now_ms, leapt_ms;
    list schedule;
    sim_fault_rates fault_rates;

    fake_store store;
    fake_clock store_clock;
    int64_t store_skew_ms, store_heals_ms;
    fake_store_health store_fault;
    fake_set claims, given_up; // of messages and timers; the first is scored with their number
    sim_gateway gateways[SIM_GATEWAYS];
    sim_worker workers[SIM_WORKERS];
    uint64_t last_address;

    sim_player players[SIM_PLAYERS];
    sim_operation operations[SIM_OPERATIONS_MAX];
    size_t operation_count;
    int64_t roamer_changes_left, roamer_clock_error_ms;
    um_buffer requests; // of sim_request
    sim_economy economy;
};

// --- sim.c

int64_t sim_between(simulation *self, int64_t low, int64_t high);
// Whether a fault of this rate strikes now. None does after the storm.
bool sim_strikes(simulation *self, unsigned per_thousand);
// How long a fault lasts: less than the silence that drops a worker, less than the deadline,
// close to it, or more.
int64_t sim_outage_ms(simulation *self);
fake_clock sim_clock(const simulation *self, int64_t skew_ms);
// Every wall clock moves on, which takes the run no time.
void sim_leap(simulation *self, int64_t ms);
// These copy the event's message. What is sent may be lost, delayed past later messages, or
// repeated.
void sim_after(simulation *self, int64_t ms, sim_event event);
void sim_send(simulation *self, sim_event event, bool may_repeat);
// Lets the rest of the cluster run. A worker calls it to stand still in the middle of a commit.
void sim_pass(simulation *self, int64_t ms);
void sim_trace(simulation *self, um_text message, const char *format, ...) UM_PRINTF(3, 4);
// Ends the run unless the promise holds, and returns whether it does.
bool sim_expect(simulation *self, bool holds, const char *format, ...) UM_PRINTF(3, 4);

// --- sim_servers.c

void sim_start_servers(simulation *self);
void sim_stop_servers(simulation *self);
void sim_restart_gateway(simulation *self, size_t index, int64_t after_ms);
void sim_freeze_gateway(simulation *self, size_t index, int64_t ms);
void sim_kill_worker(simulation *self, sim_worker *worker);
// False if the event cannot reach its gateway now. One for a frozen gateway comes again later.
bool sim_reach_gateway(simulation *self, const sim_event *event);
void sim_wake_gateway(simulation *self, size_t index, int64_t after_ms);

// --- sim_store.c

player_store sim_store_interface(void);
// Brings its clock and health up to date.
player_store *sim_reach_store(simulation *self);

// --- sim_sweeps.c

// Comes again by itself.
void sim_sweep(simulation *self, const sim_event *event);
void sim_forget_claims(simulation *self, um_text member);

// --- sim_clients.c

void sim_start_clients(simulation *self);
void sim_plan_requests(simulation *self);
void sim_begin(simulation *self, sim_operation operation, int64_t after_ms);
void sim_take_reply(gateway_peer *peer, uint64_t tag, um_text message);

// --- sim_checks.c

static inline sim_request *sim_request_at(const simulation *self, size_t tag) {
    return (sim_request *)(void *)self->requests.data + tag;
}

static inline size_t sim_request_count(const simulation *self) {
    return self->requests.size / sizeof(sim_request);
}

void sim_check_reply(simulation *self, size_t tag, const um_value *reply);
void sim_check_final_change(simulation *self, size_t tag, const um_value *reply);
// False, with the reason, while a request or an operation still needs an answer.
bool sim_is_answered(const simulation *self, um_problem *why);

#endif
