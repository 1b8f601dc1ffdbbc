#include "reply.h"

#include <stdlib.h>

// Anyone may ask, so a worker goes by its number here, and not by its host or pid.
static void put_served_by(um_writer *out, const roster_worker *worker) {
    um_open_map(out, "servedBy");
    um_put_string(out, "service", worker->service->name);
    um_put_int(out, "worker", (int64_t)worker->id);
    um_close(out);
}

void reply_send(gateway *self, const reply_address *to, const player_id *player,
                const verdict *outcome) {
    gateway_peer *peer = audience_find_peer(&self->audience, to->peer_id);
    if (!peer)
        return;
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
    } else {
        writer_put_entries(out, outcome->fields);
    }
    peer->transport->reply(peer, to->tag, writer_finish(out));
}

void reply_send_or_hold(gateway *self, const reply_address *to, const player_id *player,
                        const verdict *outcome) {
    if (!brake_hold(&self->brake, to, player, outcome, self->now.steady_ms))
        reply_send(self, to, player, outcome);
}

int64_t reply_send_held(gateway *self) {
    int64_t until_ms = self->is_stopping ? INT64_MAX : self->now.steady_ms;
    for (held_refusal *due; (due = brake_take_due(&self->brake, until_ms)); free(due))
        reply_send(self, &due->to, due->has_player ? &due->player : NULL, &due->outcome);
    return brake_next_due_ms(&self->brake);
}
