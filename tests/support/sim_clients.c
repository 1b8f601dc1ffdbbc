// The simulation's players. Most send a few operations, with or without a requestId, and retry
// impatiently through any gateway. One sends bursts so long that they push out its receipts.
// Another, the roamer, leaves requests in frozen gateways, retries elsewhere, and plays on.
#include "support/sim_parts.h"

#include "base/request_id.h"
#include "codec/decode.h"
#include "proto/limits.h"
#include "umpire/codes.h"

enum {
    // Fewer than a player's receipts, since a retry is promised its reply only that far back.
    STEADY_OPERATIONS = 24,
    HASTY_PLAYER = 0,
    BURST_OPERATIONS = LIMIT_RECEIPTS + 16,
    BURSTS_MAX = 2,
    PATIENCE_MAX_MS = 4000,
    AMOUNT_MAX = 10,
    ROAMER = SIM_PLAYERS - 1,
    ROAMER_CHANGES_MIN = 100,
    ROAMER_CHANGES_MAX = 300,
    ROAMER_PATIENCE_MAX_MS = 200,
    // About one of its changes in this many meets each mishap.
    ROAMER_MISHAP_ODDS = 80,
};

static um_text encode_request(simulation *self, size_t number) {
    const sim_operation *operation = &self->operations[number];
    um_writer *out = &self->out;
    writer_clear(out);
    um_open_map(out, NULL);
    um_put_int(out, "handlerId", operation->handler);
    um_put_string(out, "clientVersion", FAKE_CLIENT_VERSION);
    um_put_string(out, "token", self->players[operation->player].token.string);
    request_id_text id = request_id_format(operation->line, number, operation->stamp_us);
    if (operation->stamp_us > 0)
        um_put_text(out, "requestId", (um_text){id.data, id.size});
    else if (operation->has_id)
        um_put_int(out, "requestId", (int64_t)number);
    um_open_map(out, "payload");
    um_put_int(out, "operation", (int64_t)number);
    um_put_int(out, "amount", operation->amount);
    if (operation->more.size > 0)
        writer_put_entries(out, operation->more);
    return writer_finish(out);
}

static void arrive(simulation *self, const sim_event *event) {
    sim_gateway *front = &self->gateways[event->gateway];
    // What lies in a gateway's sockets dies with it.
    sim_event unread = *event;
    unread.address = (uint64_t)front->core.dispatch.boot;
    if ((event->address && event->address != unread.address) || !sim_reach_gateway(self, &unread))
        return;
    const sim_operation *operation = &self->operations[event->operation];
    size_t tag = sim_request_count(self);
    sim_request request = {
        .operation = event->operation,
        .gateway = event->gateway,
        .uid.boot = front->core.dispatch.boot,
        .changes_before = self->players[operation->player].changes,
    };
    um_buffer_append(&self->requests, &request, sizeof request);
    self->result.counts[SIM_REQUESTS]++;
    um_text message = encode_request(self, event->operation);
    sim_trace(self, message, "request %zu of player %d > gateway %zu", tag, operation->player,
              event->gateway);
    int64_t last_sequence = front->core.dispatch.last_sequence;
    gateway_hear_client(&front->core, &front->peer, tag, message);
    if (front->core.dispatch.last_sequence > last_sequence)
        sim_request_at(self, tag)->uid.sequence = front->core.dispatch.last_sequence;
    sim_wake_gateway(self, event->gateway, sim_between(self, 0, 1));
}

static void send_operation(simulation *self, const sim_event *event) {
    sim_operation *operation = &self->operations[event->operation];
    if (operation->is_settled)
        return;
    sim_send(self, (sim_event){arrive, operation->gateway, .operation = event->operation},
             operation->has_id);
    operation->gateway = sim_between(self, 0, SIM_GATEWAYS - 1);
    if (operation->has_id)
        sim_after(self, sim_between(self, 1, PATIENCE_MAX_MS), *event);
}

// Only a stamp protects a copy that the network holds back.
static void send_roaming(simulation *self, const sim_event *event) {
    sim_operation *operation = &self->operations[event->operation];
    if (operation->is_settled)
        return;
    operation->gateway = event->gateway;
    sim_event copy = {arrive, event->gateway, .operation = event->operation};
    if (operation->stamp_us > 0)
        sim_send(self, copy, true);
    else
        sim_after(self, 1, copy);
    sim_event retry = {send_roaming, (event->gateway + 1) % SIM_GATEWAYS,
                       .operation = event->operation};
    sim_after(self, sim_between(self, ROAMER_PATIENCE_MAX_MS / 10, ROAMER_PATIENCE_MAX_MS), retry);
}

static bool has_mishap(simulation *self) {
    return sim_between(self, 1, ROAMER_MISHAP_ODDS) == 1;
}

// Makes the roamer's next change, like the last but for its id.
static void roam(simulation *self, const sim_operation *last) {
    if (self->roamer_changes_left-- == 0)
        return;
    sim_operation next = {ROAMER, LEDGER_ADD, 1, .has_id = true, .line = last->line};
    if (last->stamp_us > 0) {
        int64_t now_us = sim_clock(self, self->roamer_clock_error_ms).wall_ms * 1000;
        next.stamp_us = now_us > last->stamp_us ? now_us : last->stamp_us + 1;
        // A page is loaded again.
        next.line += self->roamer_clock_error_ms == 0 && sim_between(self, 0, 1);
    }
    if (self->now_ms < SIM_STORM_MS && has_mishap(self))
        sim_freeze_gateway(self, last->gateway, sim_outage_ms(self));
    UM_ENSURE(self->operation_count < SIM_OPERATIONS_MAX);
    self->operations[self->operation_count] = next;
    send_roaming(self,
                 &(sim_event){.gateway = last->gateway, .operation = self->operation_count++});
}

static void start_roaming(simulation *self, const sim_event *event) {
    self->roamer_changes_left = sim_between(self, ROAMER_CHANGES_MIN, ROAMER_CHANGES_MAX);
    self->roamer_clock_error_ms = sim_between(self, -1, 1) * 2 * LIMIT_RECEIPT_AGE_MS;
    roam(self, &(sim_operation){.gateway = event->gateway, .stamp_us = sim_between(self, 0, 1)});
}

static void settle(simulation *self, const sim_event *event) {
    sim_operation *operation = &self->operations[event->operation];
    bool was_settled = operation->is_settled;
    operation->is_settled = true;
    if (operation->player == ROAMER && !was_settled)
        roam(self, operation);
}

void sim_take_reply(gateway_peer *peer, uint64_t tag, um_text message) {
    simulation *self = UM_CONTAINER_OF(peer, sim_gateway, peer)->owner;
    sim_trace(self, message, "reply to request %zu", (size_t)tag);
    const um_value *reply = decode_own(self->memory, message);
    sim_check_reply(self, tag, reply);
    size_t number = sim_request_at(self, tag)->operation;
    const sim_operation *operation = &self->operations[number];
    um_text code = um_string(um_get(reply, "code"));
    // After a timeout the change may have been made, so only a requestId makes a retry safe.
    bool was_turned_away = code_is_retryable(code) && !um_is(um_get(reply, "code"), CODE_TIMEOUT);
    if (!code_is_retryable(code))
        sim_send(self, (sim_event){settle, .operation = number}, false);
    else if (was_turned_away && !operation->has_id && operation->player != HASTY_PLAYER)
        sim_after(self, sim_between(self, 1, PATIENCE_MAX_MS),
                  (sim_event){send_operation, .operation = number});
}

void sim_begin(simulation *self, sim_operation operation, int64_t after_ms) {
    UM_ENSURE(self->operation_count < SIM_OPERATIONS_MAX);
    self->operations[self->operation_count] = operation;
    sim_after(self, after_ms, (sim_event){send_operation, .operation = self->operation_count++});
}

static void burst(simulation *self, const sim_event *event) {
    for (int i = 0; i < BURST_OPERATIONS; i++) {
        sim_operation operation = {HASTY_PLAYER, LEDGER_ADD, 1, .gateway = event->gateway};
        sim_begin(self, operation, 0);
    }
}

// Operations come in clumps, so that a player's requests meet in the queues and in the store.
static void plan_steady_player(simulation *self, uint8_t player) {
    static const uint32_t handlers[] = {LEDGER_ADD,    LEDGER_ADD, LEDGER_ADD,
                                        LEDGER_GAMBLE, LEDGER_TAX, LEDGER_READ};
    int64_t at_ms = 0;
    for (int i = 0; i < STEADY_OPERATIONS; i++) {
        sim_operation operation = {.player = player};
        operation.handler = handlers[sim_between(self, 0, sizeof handlers / sizeof *handlers - 1)];
        operation.amount = sim_between(self, INT64_C(-2) * AMOUNT_MAX, AMOUNT_MAX);
        operation.gateway = sim_between(self, 0, SIM_GATEWAYS - 1);
        operation.has_id = player != HASTY_PLAYER && sim_between(self, 0, 2) > 0;
        if (sim_between(self, 0, 1))
            at_ms = sim_between(self, 0, SIM_STORM_MS);
        sim_begin(self, operation, at_ms);
    }
}

void sim_start_clients(simulation *self) {
    for (size_t i = 0; i < SIM_PLAYERS; i++) {
        token_claims claims = {
            .player = fake_player((uint8_t)i),
            .expires_ms = sim_clock(self, 0).wall_ms + TOKEN_GUEST_LIFE_MS,
        };
        self->players[i].token = token_sign(&self->gateways[0].core.keys, &claims);
    }
    self->scenario->start(self);
}

void sim_plan_requests(simulation *self) {
    for (size_t i = 0; i < ROAMER; i++)
        plan_steady_player(self, (uint8_t)i);
    if (sim_between(self, 0, 2) == 0)
        sim_after(self, sim_between(self, 0, SIM_STORM_MS / 2), (sim_event){.act = start_roaming});
    for (int64_t left = sim_between(self, 0, BURSTS_MAX); left > 0; left--) {
        sim_event event = {burst, .gateway = sim_between(self, 0, SIM_GATEWAYS - 1)};
        sim_after(self, sim_between(self, 0, SIM_STORM_MS), event);
    }
}
