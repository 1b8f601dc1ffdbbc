#include "rooms.h"

#include "lobby.h"
#include "pairs.h"
#include "queue.h"
#include "ratings.h"
#include "service.h"
#include "terms.h"

#include <stdio.h>
#include <string.h>
#include <umpire/codes.h>
#include <umpire/rooms.h>

static const char *game_of_room(um_call *call, const char *room_id) {
    return um_copy_text(call, (um_text){room_id, strcspn(room_id, ".")});
}

// --- Tickets

typedef struct {
    char string[sizeof "um:match:" + GAME_BYTES_MAX];
} timer_name;

static timer_name timer_of(const char *game) {
    timer_name name;
    (void)snprintf(name.string, sizeof name.string, "um:match:%s", game);
    return name;
}

static void wake_ticket(um_call *call, const match_ticket *ticket, int64_t at_ms) {
    const char *game = terms_game(call, ticket->terms);
    um_put_string(um_schedule(call, timer_of(game).string, at_ms, SOCIAL_TICKET_DUE), "game", game);
}

static um_writer *tell_queue(um_call *call, const match_ticket *ticket, uint32_t handler_id) {
    um_target queue = {.kind = QUEUE_KIND, .key = terms_queue(call, ticket->terms)};
    um_writer *out = um_send(call, queue, handler_id);
    um_put_int(out, "ticket", ticket->number);
    return out;
}

static void enter_queue(um_call *call, const match_ticket *ticket) {
    int64_t rating = ratings_of(call, terms_game(call, ticket->terms));
    um_writer *out = tell_queue(call, ticket, SOCIAL_ENTER_QUEUE);
    um_put_value(out, "terms", ticket->terms);
    um_put_int(out, "rating", rating);
    um_put_int(out, "since", ticket->since_ms);
    const um_value *blocked = um_get(um_read(call, PAIRS_DOCUMENT).value, pair_lists[PAIR_BLOCKED]);
    um_open_array(out, "avoids");
    for (size_t i = 0; i < um_count(blocked); i++)
        um_put_int(out, NULL, queue_mark_of(um_key_at(blocked, i)));
    um_on_refused(call, SOCIAL_TICKET_LOST);
    wake_ticket(call, ticket, ticket->since_ms + QUEUE_TIMEOUT_MS);
}

// There must be room for it.
static match_ticket *add_ticket(lobby *self, const um_value *terms, int64_t since_ms) {
    self->tickets[self->ticket_count] = (match_ticket){++self->last_ticket, since_ms, terms};
    return &self->tickets[self->ticket_count++];
}

static void drop_ticket(lobby *self, match_ticket *ticket) {
    um_cancel(self->call, timer_of(terms_game(self->call, ticket->terms)).string);
    lobby_remove_ticket(self, ticket);
}

static void push_ticket_ended(um_call *call, const um_value *terms, const char *status) {
    um_writer *out = um_push(call, "match", 0);
    um_put_value(out, "game", um_get(terms, "game"));
    um_put_string(out, "status", status);
}

static um_status find_match(um_call *call, const um_value *terms) {
    const char *shortfall = terms_shortfall(call, terms);
    if (shortfall)
        return um_fail(call, shortfall, "The player does not hold the stake");
    lobby *self = lobby_read(call);
    if (lobby_check_capacity(self))
        return UM_STOP;
    const char *game = terms_game(call, terms);
    lobby_seating *matched = lobby_find_match(self, game);
    if (matched)
        matched->ticket.terms = NULL;
    match_ticket *old = lobby_find_ticket(self, game);
    if (old) {
        tell_queue(call, old, SOCIAL_LEAVE_QUEUE);
        lobby_remove_ticket(self, old);
    }
    if (self->ticket_count == LOBBY_TICKETS_MAX)
        return um_fail(call, "too_many_rooms", "A player may wait for %d games at once",
                       LOBBY_TICKETS_MAX);
    enter_queue(call, add_ticket(self, terms, um_now(call)));
    lobby_write(self);
    return UM_OK;
}

um_status rooms_find_match(um_call *call) {
    if (um_arg(call, "options"))
        return um_fail(call, CODE_INVALID_PAYLOAD, "A match takes no 'options'");
    return terms_agree(call, find_match);
}

um_status rooms_cancel_match(um_call *call) {
    lobby *self = lobby_read(call);
    match_ticket *ticket = lobby_find_ticket(self, text_arg(call, "game"));
    lobby_seating *matched = lobby_find_match(self, text_arg(call, "game"));
    um_put_bool(um_reply(call), "cancelled", ticket != NULL);
    if (ticket) {
        tell_queue(call, ticket, SOCIAL_LEAVE_QUEUE);
        drop_ticket(self, ticket);
    } else if (matched) {
        um_put_string(um_reply(call), "roomId", matched->room_id);
        matched->is_cancelled = true;
    }
    if (ticket || matched)
        lobby_write(self);
    return UM_OK;
}

void rooms_renew_tickets(um_call *call) {
    const lobby *self = lobby_read(call);
    for (size_t i = 0; i < self->ticket_count; i++)
        wake_ticket(call, &self->tickets[i], um_now(call));
}

um_status rooms_ticket_due(um_call *call) {
    lobby *self = lobby_read(call);
    match_ticket *ticket = lobby_find_ticket(self, text_arg(call, "game"));
    if (ticket && um_now(call) < ticket->since_ms + QUEUE_TIMEOUT_MS) {
        enter_queue(call, ticket);
    } else if (ticket) {
        push_ticket_ended(call, ticket->terms, "timeout");
        lobby_remove_ticket(self, ticket);
        lobby_write(self);
    }
    return UM_OK;
}

um_status rooms_ticket_lost(um_call *call) {
    lobby *self = lobby_read(call);
    match_ticket *ticket = lobby_find_ticket(self, terms_game(call, um_arg(call, "terms")));
    if (!ticket || ticket->number != um_int(um_arg(call, "ticket"), 0))
        return UM_OK;
    push_ticket_ended(call, ticket->terms, "failed");
    drop_ticket(self, ticket);
    lobby_write(self);
    return UM_OK;
}

// --- Seats

static void put_seating(um_call *call, const lobby_seating *seating, um_writer *out) {
    um_put_string(out, "player", um_player(call));
    um_put_int(out, "nonce", seating->nonce);
    ratings_put_for_room(call, game_of_room(call, seating->room_id), out, "rating");
}

static um_writer *tell_room(um_call *call, const lobby_seating *seating, uint32_t base) {
    um_writer *out = um_send(call, (um_target){.kind = UM_ROOM_KIND, .key = seating->room_id},
                             um_routed_id(base, seating->room_id));
    um_on_refused(call, SOCIAL_UNSEAT);
    return out;
}

// The stake goes with the message that was sent last.
static um_status take_seat(lobby *self, const lobby_seating *seating, const um_value *stake) {
    if (um_enclose_goods(self->call, stake) || lobby_check_capacity(self))
        return UM_STOP;
    self->seatings[self->seating_count++] = *seating;
    lobby_write(self);
    return UM_OK;
}

// The ticket goes back by a timer, since no message can be sent from the end of a long chain.
static void leave_seat(lobby *self, const char *room_id, int64_t nonce, bool requeues) {
    lobby_seating *seating = lobby_find_seating(self, room_id, nonce);
    if (!seating)
        return;
    match_ticket taken = seating->ticket;
    requeues &= taken.terms && !seating->is_cancelled;
    lobby_remove_seating(self, seating);
    if (requeues && self->ticket_count < LOBBY_TICKETS_MAX)
        wake_ticket(self->call, add_ticket(self, taken.terms, taken.since_ms), um_now(self->call));
    else if (requeues)
        push_ticket_ended(self->call, taken.terms, "failed");
}

static um_status create(um_call *call, const um_value *terms) {
    lobby_seating seating = {.room_id = terms_new_room_id(call, terms),
                             .nonce = um_random(call, INT32_MAX),
                             .at_ms = um_now(call)};
    um_writer *out = tell_room(call, &seating, UM_ROOM_OPEN);
    terms_put(terms, out);
    um_open_array(out, "joining");
    um_open_map(out, NULL);
    put_seating(call, &seating, out);
    um_put_string(um_reply(call), "roomId", seating.room_id);
    return take_seat(lobby_read(call), &seating, um_get(terms, "stake"));
}

um_status rooms_create(um_call *call) {
    return terms_agree(call, create);
}

// A refusal would undo the ticket's end, and its player would wait on in no queue.
static um_status decline_match(lobby *self, const lobby_seating *seating) {
    um_writer *out = um_send(self->call, (um_target){.kind = UM_ROOM_KIND, .key = seating->room_id},
                             um_routed_id(UM_ROOM_UNPAID, seating->room_id));
    um_put_string(out, "roomId", seating->room_id);
    um_put_int(out, "nonce", seating->nonce);
    push_ticket_ended(self->call, seating->ticket.terms, "failed");
    lobby_write(self);
    return UM_OK;
}

// Refuses a player whom someone at the room's table has blocked, in words that do not give it away.
static um_status check_not_blocked(um_call *call, const char *room_id) {
    um_target room = {.kind = UM_ROOM_KIND, .key = room_id}, others[UM_SEATS_MAX];
    const um_value *found = um_peek(call, &room, 1, UM_DOCUMENTS("table"));
    const um_value *seats = um_get(um_get(um_at(found, 0), "table"), "seats");
    size_t count = 0;
    for (size_t i = 0; i < um_count(seats) && i < UM_SEATS_MAX; i++) {
        const um_value *player = um_get(um_at(seats, i), "player");
        if (player && !um_is(player, um_player(call)))
            others[count++] = (um_target){.player = um_copy_text(call, um_string(player))};
    }
    if (!found || !(found = um_peek(call, others, count, UM_DOCUMENTS(PAIRS_DOCUMENT))))
        return UM_STOP;
    for (size_t i = 0; i < count; i++) {
        if (pair_in(um_get(um_at(found, i), PAIRS_DOCUMENT), um_player(call)).state == PAIR_BLOCKED)
            return um_fail(call, "room_full", "The room has no free seat");
    }
    return UM_OK;
}

um_status rooms_seat(um_call *call) {
    lobby *self = lobby_read(call);
    lobby_seating seating = {.room_id = text_arg(call, "roomId"),
                             .nonce = um_int(um_arg(call, "nonce"), 0),
                             .at_ms = um_now(call)};
    if (um_arg(call, "ticket")) {
        match_ticket *ticket = lobby_find_ticket(self, game_of_room(call, seating.room_id));
        if (!ticket || ticket->number != um_int(um_arg(call, "ticket"), 0))
            return um_fail(call, "ticket_ended", "The player no longer waits for this match");
        seating.ticket = *ticket;
        drop_ticket(self, ticket);
        if (terms_shortfall(call, seating.ticket.terms) || self->seating_count == LOBBY_ROOMS_MAX)
            return decline_match(self, &seating);
    } else if (check_not_blocked(call, seating.room_id)) {
        return UM_STOP;
    }
    put_seating(call, &seating, tell_room(call, &seating, UM_ROOM_PAID));
    return take_seat(self, &seating, um_arg(call, "stake"));
}

um_status rooms_unseat(um_call *call) {
    lobby *self = lobby_read(call);
    const um_value *joining = um_arg(call, "joining");
    const um_value *nonce = um_get(joining ? um_at(joining, 0) : um_payload(call), "nonce");
    leave_seat(self, um_message_of(call)->from.key, um_int(nonce, 0), true);
    lobby_write(self);
    return UM_OK;
}

um_status rooms_release(um_call *call) {
    lobby *self = lobby_read(call);
    const char *room_id = text_arg(call, "roomId");
    leave_seat(self, room_id, um_int(um_arg(call, "nonce"), 0),
               um_bool(um_arg(call, "requeue"), false));
    if (um_bool(um_arg(call, "started"), false))
        lobby_add_ended(self, room_id);
    lobby_write(self);
    ratings_update(call, game_of_room(call, room_id), um_arg(call, "against"));
    return UM_OK;
}

// --- The list

static bool has_started(const um_value *table) {
    const um_value *seats = um_get(table, "seats");
    for (size_t i = 0; i < um_count(seats); i++) {
        if (!um_bool(um_get(um_at(seats, i), "paid"), false))
            return false;
    }
    return seats != NULL;
}

static void put_room(const lobby *self, const char *room_id, const um_value *documents,
                     um_writer *out) {
    static const char *const copied[] = {"phase", "revision", "turn", "deadline", "result"};
    const um_value *table = um_get(documents, "table"), *room = um_get(documents, "room");
    int seat = lobby_seat_at(self, table);
    bool is_match = um_bool(um_get(table, "isMatch"), false);
    if (seat == UM_NO_SEAT || (is_match && !has_started(table)))
        return;
    bool is_on_turn = false;
    for (size_t i = 0; i < um_count(um_get(room, "turn")); i++)
        is_on_turn |= um_int(um_at(um_get(room, "turn"), i), UM_NO_SEAT) == seat;
    um_open_map(out, NULL);
    um_put_string(out, "roomId", room_id);
    um_put_value(out, "game", um_get(table, "game"));
    um_put_int(out, "seat", seat);
    um_put_bool(out, "yourTurn", is_on_turn);
    um_put_bool(out, "isMatch", is_match);
    for (size_t i = 0; i < sizeof copied / sizeof *copied; i++) {
        if (um_get(room, copied[i]))
            um_put_value(out, copied[i], um_get(room, copied[i]));
    }
    um_close(out);
}

static void put_ticket(const match_ticket *ticket, um_writer *out) {
    um_open_map(out, NULL);
    um_put_value(out, "game", um_get(ticket->terms, "game"));
    um_put_value(out, "seats", um_get(ticket->terms, "seats"));
    if (um_get(ticket->terms, "stake"))
        um_put_value(out, "stake", um_get(ticket->terms, "stake"));
    um_put_int(out, "since", ticket->since_ms);
    um_close(out);
}

// Someone who leaves and joins again has two seatings in one room for a moment.
static void add_once(um_target *rooms, size_t *count, const char *room_id) {
    for (size_t i = 0; i < *count; i++) {
        if (strcmp(rooms[i].key, room_id) == 0)
            return;
    }
    rooms[(*count)++] = (um_target){.kind = UM_ROOM_KIND, .key = room_id};
}

um_status rooms_list(um_call *call) {
    lobby *self = lobby_read(call);
    um_target rooms[LOBBY_ROOMS_MAX + LOBBY_ENDED_MAX];
    size_t count = 0;
    for (size_t i = self->seating_count; i-- > 0;)
        add_once(rooms, &count, self->seatings[i].room_id);
    for (size_t i = self->ended_count; i-- > 0;)
        add_once(rooms, &count, self->ended[i]);
    const um_value *found = um_peek(call, rooms, count, UM_ROOM_DOCUMENTS);
    if (!found)
        return UM_STOP;

    um_writer *out = um_reply(call);
    um_open_array(out, "rooms");
    for (size_t i = 0; i < count; i++)
        put_room(self, rooms[i].key, um_at(found, i), out);
    um_close(out);
    um_open_array(out, "tickets");
    for (size_t i = 0; i < self->ticket_count; i++)
        put_ticket(&self->tickets[i], out);
    // To its player, a ticket waits until its room has started.
    for (size_t i = 0; i < count; i++) {
        const lobby_seating *matched = lobby_find_match(self, game_of_room(call, rooms[i].key));
        if (matched && strcmp(matched->room_id, rooms[i].key) == 0 &&
            !has_started(um_get(um_at(found, i), "table")))
            put_ticket(&matched->ticket, out);
    }
    um_close(out);
    ratings_put_for_client(call, out, "ratings");
    return UM_OK;
}
