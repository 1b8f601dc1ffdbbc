// From a verdict to the reply, the counters and the log.
#include "base/log.h"
#include "codec/decode.h"
#include "gateway.h"
#include "umpire/base.h"
#include "umpire/codes.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

// --- Delaying a storm of refusals

// The oldest one that is due by then, for the caller to send and free, or NULL.
static held_refusal *backoff_take_due(backoff *self, int64_t now_ms) {
    held_refusal *due = self->first;
    if (!due || due->due_ms > now_ms)
        return NULL;
    self->first = due->next;
    self->count--;
    return due;
}

void backoff_fini(backoff *self) {
    while (self->first)
        free(backoff_take_due(self, INT64_MAX));
}

// False if the outcome should be sent at once. `player` may be NULL.
static bool backoff_hold(backoff *self, const reply_address *to, const player_id *player,
                         const verdict *outcome, int64_t now_ms) {
    if (!um_text_equal(outcome->code, um_text_of(CODE_BUSY)) || self->count >= BACKOFF_HELD_MAX ||
        rate_take(&self->prompt, BACKOFF_PROMPT_PER_SECOND, BACKOFF_PROMPT_PER_SECOND, now_ms))
        return false;
    um_text id = to->request_id, message = outcome->message;
    held_refusal *held = um_memory_new(1, sizeof *held + message.size + id.size);
    // Clients that were refused in one wave would come back in one, and crowd out the workers.
    int64_t due_us = (now_ms + BACKOFF_HOLD_MS) * 1000;
    self->next_due_us = due_us > self->next_due_us ? due_us : self->next_due_us;
    held->due_ms = self->next_due_us / 1000;
    self->next_due_us += BACKOFF_APART_US;
    held->to = *to;
    held->has_player = player != NULL;
    if (player)
        held->player = *player;
    held->outcome.code = um_text_of(CODE_BUSY);
    char *room = held->texts;
    held->outcome.message = trailing_text_keep(&room, message);
    held->to.request_id = trailing_text_keep(&room, id);
    *(self->first ? &self->last->next : &self->first) = held;
    self->last = held;
    self->count++;
    return true;
}

// --- Sending

// Anyone may ask, so a worker goes by its number here, and not by its host or pid.
static void put_served_by(um_writer *out, const registry_worker *worker) {
    um_open_map(out, "servedBy");
    um_put_string(out, "service", worker->service->name);
    um_put_int(out, "worker", (int64_t)worker->id);
    um_close(out);
}

void reply_send(gateway *self, const reply_address *to, const player_id *player,
                const verdict *outcome) {
    gateway_peer *peer = peers_find_peer(&self->peer_table, to->peer_id);
    if (!peer)
        return;
    peers_catch_up(&self->peer_table, peer);
    um_writer *out = &self->reply;
    writer_clear(out);
    um_open_map(out, NULL);
    um_put_string(out, "status", outcome->code.size > 0 ? "fail" : "success");
    if (to->has_handler_id)
        um_put_int(out, "handlerId", to->handler_id);
    if (to->request_id.size > 0)
        writer_put_encoded(out, "requestId", to->request_id);
    if (player && peer->transport->is_trusted) {
        player_uuid uuid = player_id_format(*player);
        um_put_string(out, "player", uuid.string);
    }
    if (peer->wants_served_by && outcome->worker)
        put_served_by(out, outcome->worker);
    if (outcome->code.size > 0) {
        um_put_text(out, "code", outcome->code);
        um_put_text(out, "message", gateway_wording(self, outcome));
        if (outcome->is_switched_off)
            um_put_bool(out, "switchedOff", true);
    } else {
        writer_put_entries(out, outcome->fields);
    }
    peer->transport->reply(peer, to->tag, writer_finish(out));
}

void reply_send_or_hold(gateway *self, const reply_address *to, const player_id *player,
                        const verdict *outcome) {
    if (!backoff_hold(&self->backoff, to, player, outcome, self->now.steady_ms))
        reply_send(self, to, player, outcome);
}

int64_t reply_send_held(gateway *self) {
    int64_t until_ms = self->is_stopping ? INT64_MAX : self->now.steady_ms;
    for (held_refusal *due; (due = backoff_take_due(&self->backoff, until_ms)); free(due))
        reply_send(self, &due->to, due->has_player ? &due->player : NULL, &due->outcome);
    return self->backoff.first ? self->backoff.first->due_ms : INT64_MAX;
}

// --- Counting and logging

// A bad token or the rate limit stops a request before its handler has been looked up.
static route *route_of(const gateway *self, const gateway_request *request) {
    const registry *known = &self->dispatch.registry;
    if (request->route || !request->reply_to.has_handler_id)
        return request->route;
    const handler_alias *alias = aliases_find(&known->aliases, request->reply_to.handler_id);
    return alias ? alias->route : registry_find_route(known, request->reply_to.handler_id);
}

static log_field request_id_field(gateway *self, um_text encoded) {
    const um_value *id = encoded.size > 0 ? decode_own(self->memory, encoded) : NULL;
    if (decode_wide_int(id)) {
        char digits[sizeof "18446744073709551615"];
        (void)snprintf(digits, sizeof digits, "%" PRIu64, decode_wide_int(id));
        return (log_field){"requestId", .text = um_arena_copy(self->memory, um_text_of(digits))};
    }
    return (log_field){"requestId", um_string(id), um_is_int(id), um_int(id, 0)};
}

// Never the payload, the token or a refusal's message: any of them may hold a secret.
static void log_outcome(gateway *self, const gateway_request *request, const route *handler,
                        const verdict *outcome, int64_t latency_us) {
    const player_id *player = request_player(request);
    player_uuid uuid = player ? player_id_format(*player) : (player_uuid){""};
    const log_field fields[] = {
        {"handler", .text = um_text_of(handler ? handler->name : "")},
        {"code", .text = outcome->code.size > 0 ? outcome->code : um_text_of("ok")},
        {"player", .text = um_text_of(uuid.string)},
        request_id_field(self, request->reply_to.request_id),
        {"us", .is_number = request->admitted_by != NULL, .number = latency_us},
    };
    log_about_request(self->dispatch.boot, request->sequence);
    log_event("answered", fields, UM_COUNT_OF(fields));
    log_about_request(0, 0);
}

void outcomes_note(gateway *self, const gateway_request *request, const verdict *outcome) {
    route *handler = route_of(self, request);
    int64_t latency_us = self->now.steady_us - request->arrived.steady_us;
    if (handler)
        counters_add_outcome(&handler->counters, &handler->service->counters, outcome->code);
    else
        counters_add_outcome(&self->unrouted, NULL, outcome->code);
    // What is refused at once would make an overloaded service look fast.
    if (handler && request->admitted_by) {
        histogram_add(&handler->counters.latency_us, &histogram_microseconds, latency_us);
        histogram_add(&handler->service->counters.latency_us, &histogram_microseconds, latency_us);
    }
    if (request_is_logged(self->settings.logged, outcome->code.size > 0))
        log_outcome(self, request, handler, outcome, latency_us);
}
