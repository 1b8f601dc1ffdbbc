#include "lobby.h"

#include <string.h>
#include <umpire/rooms.h>

static match_ticket read_ticket(const um_value *map) {
    return (match_ticket){um_int(um_get(map, "number"), 0), um_int(um_get(map, "since"), 0),
                          um_get(map, "terms")};
}

static void put_ticket(um_writer *out, const char *key, const match_ticket *ticket) {
    um_open_map(out, key);
    um_put_int(out, "number", ticket->number);
    um_put_int(out, "since", ticket->since_ms);
    um_put_value(out, "terms", ticket->terms);
    um_close(out);
}

lobby *lobby_read(um_call *call) {
    const um_value *stored = um_read(call, LOBBY_DOCUMENT).value;
    const um_value *seatings = um_get(stored, "seatings"), *ended = um_get(stored, "ended"),
                   *tickets = um_get(stored, "tickets");
    lobby *self = um_alloc(call, 1, sizeof *self);
    self->call = call;
    self->last_ticket = um_int(um_get(stored, "lastTicket"), 0);
    for (size_t i = 0; i < um_count(seatings) && i < LOBBY_ROOMS_MAX; i++) {
        const um_value *each = um_at(seatings, i);
        self->seatings[self->seating_count++] = (lobby_seating){
            .room_id = um_copy_text(call, um_string(um_get(each, "roomId"))),
            .nonce = um_int(um_get(each, "nonce"), 0),
            .at_ms = um_int(um_get(each, "at"), 0),
            .ticket = read_ticket(um_get(each, "ticket")),
            .is_cancelled = um_bool(um_get(each, "cancelled"), false),
        };
    }
    for (size_t i = 0; i < um_count(ended) && i < LOBBY_ENDED_MAX; i++)
        self->ended[self->ended_count++] = um_copy_text(call, um_string(um_at(ended, i)));
    for (size_t i = 0; i < um_count(tickets) && i < LOBBY_TICKETS_MAX; i++)
        self->tickets[self->ticket_count++] = read_ticket(um_at(tickets, i));
    return self;
}

void lobby_write(const lobby *self) {
    um_writer *out = um_write(self->call, LOBBY_DOCUMENT, 1, NULL);
    um_open_array(out, "seatings");
    for (size_t i = 0; i < self->seating_count; i++) {
        const lobby_seating *each = &self->seatings[i];
        um_open_map(out, NULL);
        um_put_string(out, "roomId", each->room_id);
        um_put_int(out, "nonce", each->nonce);
        um_put_int(out, "at", each->at_ms);
        if (each->ticket.terms)
            put_ticket(out, "ticket", &each->ticket);
        if (each->is_cancelled)
            um_put_bool(out, "cancelled", true);
        um_close(out);
    }
    um_close(out);
    um_open_array(out, "ended");
    for (size_t i = 0; i < self->ended_count; i++)
        um_put_string(out, NULL, self->ended[i]);
    um_close(out);
    um_open_array(out, "tickets");
    for (size_t i = 0; i < self->ticket_count; i++)
        put_ticket(out, NULL, &self->tickets[i]);
    um_close(out);
    um_put_int(out, "lastTicket", self->last_ticket);
}

lobby_seating *lobby_find_seating(lobby *self, const char *room_id, int64_t nonce) {
    for (size_t i = 0; i < self->seating_count; i++) {
        if (self->seatings[i].nonce == nonce && strcmp(self->seatings[i].room_id, room_id) == 0)
            return &self->seatings[i];
    }
    return NULL;
}

lobby_seating *lobby_find_match(lobby *self, const char *game) {
    for (size_t i = 0; i < self->seating_count; i++) {
        if (um_is(um_get(self->seatings[i].ticket.terms, "game"), game))
            return &self->seatings[i];
    }
    return NULL;
}

match_ticket *lobby_find_ticket(lobby *self, const char *game) {
    for (size_t i = 0; i < self->ticket_count; i++) {
        if (um_is(um_get(self->tickets[i].terms, "game"), game))
            return &self->tickets[i];
    }
    return NULL;
}

void lobby_remove_seating(lobby *self, lobby_seating *seating) {
    memmove(seating, seating + 1,
            (self->seatings + --self->seating_count - seating) * sizeof *seating);
}

void lobby_remove_ticket(lobby *self, match_ticket *ticket) {
    memmove(ticket, ticket + 1, (self->tickets + --self->ticket_count - ticket) * sizeof *ticket);
}

void lobby_add_ended(lobby *self, const char *room_id) {
    if (self->ended_count == LOBBY_ENDED_MAX)
        memmove(self->ended, self->ended + 1, --self->ended_count * sizeof *self->ended);
    self->ended[self->ended_count++] = room_id;
}

int lobby_seat_at(const lobby *self, const um_value *table) {
    const um_value *seats = um_get(table, "seats");
    for (size_t i = 0; i < um_count(seats); i++) {
        if (um_is(um_get(um_at(seats, i), "player"), um_player(self->call)))
            return (int)i;
    }
    return UM_NO_SEAT;
}

// A room releases its players itself, unless it was lost, as in a restore. No goods hang on the
// list, so a room that is dropped by mistake still pays.
static um_status drop_vanished(lobby *self) {
    um_target rooms[LOBBY_ROOMS_MAX] = {0};
    size_t count = 0;
    for (; count < self->seating_count &&
           self->seatings[count].at_ms + LOBBY_SETTLED_MS <= um_now(self->call);
         count++)
        rooms[count] = (um_target){.kind = UM_ROOM_KIND, .key = self->seatings[count].room_id};
    const um_value *found = um_peek(self->call, rooms, count, UM_ROOM_DOCUMENTS);
    if (!found)
        return UM_STOP;
    while (count-- > 0) {
        const um_value *each = um_at(found, count);
        if (lobby_seat_at(self, um_get(each, "table")) == UM_NO_SEAT ||
            um_get(um_get(each, "room"), "result"))
            lobby_remove_seating(self, &self->seatings[count]);
    }
    return UM_OK;
}

um_status lobby_check_capacity(lobby *self) {
    if (self->seating_count == LOBBY_ROOMS_MAX && drop_vanished(self))
        return UM_STOP;
    if (self->seating_count == LOBBY_ROOMS_MAX)
        return um_fail(self->call, "too_many_rooms", "A player may be in %d rooms at once",
                       LOBBY_ROOMS_MAX);
    return UM_OK;
}
