// The handlers that serve a game: who sits where, and what reaches the rules.
#include "rooms/room.h"
#include "umpire/codes.h"

#include <stdio.h>
#include <sys/param.h>

enum {
    GAME_NAME_BYTES_MAX = 24,
    MOVE_NAME_BYTES_MAX = 64,
    ID_CHARACTERS = 10,
    WATCHERS_MAX = 200,
    MATCH_WAIT_MS = 60 * 1000,
};

static um_status refuse_stranger(room_call *self) {
    return um_fail(self->call, "not_in_room", "You have no seat in this room");
}

static um_status refuse_started(room_call *self) {
    return um_fail(self->call, "room_started", "The room has %s",
                   self->phase == ROOM_ENDED ? "ended" : "started");
}

static um_status refuse_full(room_call *self) {
    return um_fail(self->call, "room_full", "The room has no free seat");
}

static int own_seat(const room_call *self) {
    return room_seat_of(self, um_player(self->call));
}

static const char *string_at(const room_call *self, const um_value *map, const char *key) {
    return um_copy_text(self->call, um_string(um_get(map, key)));
}

static const um_value *map_or_empty(room_call *self, const um_value *map) {
    return map ? map : room_parse(self, um_text_of("\x80"));
}

// --- Seating

static int free_seat(const room_call *self) {
    return room_lowest(room_all_seats(self) & ~room_humans(self) & ~room_bots(self));
}

static int invited_seat(const room_call *self, const char *player) {
    for (int seat = 0; seat < self->seat_count; seat++) {
        if (um_is(um_at(self->invited, (size_t)seat), player))
            return seat;
    }
    return UM_NO_SEAT;
}

// UM_NO_SEAT after refusing.
static int find_seat(room_call *self, const char *player) {
    int seat = self->invited ? invited_seat(self, player) : free_seat(self);
    if (self->phase != ROOM_WAITING)
        refuse_started(self);
    else if (self->invited ? seat == UM_NO_SEAT : self->is_match && self->revision > 0)
        um_fail(self->call, "not_invited", "This room is kept for other players");
    else if (seat == UM_NO_SEAT)
        refuse_full(self);
    else
        return seat;
    return UM_NO_SEAT;
}

static void ask_to_pay(room_call *self, int seat, const char *player, const um_value *ticket) {
    self->seats[seat] = (room_seat){player, .nonce = um_random(self->call, UINT32_C(1) << 31)};
    um_writer *out = um_send(self->call, (um_target){.player = player}, UM_ROOM_SEAT);
    um_put_string(out, "roomId", self->play.id);
    um_put_int(out, "nonce", self->seats[seat].nonce);
    if (self->stake)
        um_put_value(out, "stake", self->stake);
    if (ticket)
        um_put_value(out, "ticket", ticket);
    um_on_refused(self->call, um_routed_id(UM_ROOM_UNPAID, self->game));
}

static um_status seats_have_changed(room_call *self) {
    self->has_changed_table = true;
    if (room_has_started(self))
        return room_start(self);
    room_save(self);
    room_push_snapshots(self);
    return UM_OK;
}

static um_status unseat(room_call *self, int seat) {
    if (self->seats[seat].is_paid)
        room_refund_seat(self, seat);
    self->seats[seat] = (room_seat){0};
    if (room_humans(self) && !self->is_match)
        return seats_have_changed(self);
    self->has_changed_table = true;
    room_call_off(self, "cancelled");
    return UM_OK;
}

static void set_up_table(room_call *self) {
    um_call *call = self->call;
    self->game = self->rules->name;
    self->version = MAX(self->rules->version, 1);
    self->options = map_or_empty(self, um_arg(call, "options"));
    self->stake = um_arg(call, "stake");
    self->invited = um_arg(call, "invited");
    self->is_match = um_bool(um_arg(call, "isMatch"), false);
    self->seat_count = (int)um_int(um_arg(call, "seats"), 0);
    for (int seat = 0; self->invited && seat < self->seat_count; seat++) {
        if (um_type_of(um_at(self->invited, (size_t)seat)) == UM_NIL)
            self->seats[seat] = (room_seat){.is_bot = true, .is_paid = true};
    }
    room_schedule(self, ROOM_ABANDON_TIMER,
                  self->now + (self->is_match ? MATCH_WAIT_MS : ROOM_DAY_MS));
}

static um_status open_room(room_call *self) {
    bool is_new = self->revision == 0, has_changed = is_new;
    if (is_new)
        set_up_table(self);
    const um_value *joining = um_arg(self->call, "joining");
    for (size_t i = 0; i < um_count(joining); i++) {
        const um_value *each = um_at(joining, i), *nonce = um_get(each, "nonce");
        const char *player = string_at(self, each, "player");
        // The stake that it brings may not be this room's.
        if (nonce && !is_new)
            return um_fail(self->call, "room_started", "That room exists already");
        if (room_seat_of(self, player) != UM_NO_SEAT)
            continue;
        int seat = find_seat(self, player);
        if (seat == UM_NO_SEAT)
            return UM_STOP;
        if (nonce)
            self->seats[seat] = (room_seat){player, .is_paid = true, .nonce = um_int(nonce, 0),
                                            .rating = um_get(each, "rating")};
        else
            ask_to_pay(self, seat, player, um_get(each, "ticket"));
        has_changed = true;
    }
    return has_changed ? seats_have_changed(self) : UM_OK;
}

// The seat that still waits for this message, or UM_NO_SEAT.
static int unpaid_seat(const room_call *self, const char *player) {
    int seat = room_seat_of(self, player);
    bool waits = self->phase == ROOM_WAITING && seat != UM_NO_SEAT && !self->seats[seat].is_paid &&
                 self->seats[seat].nonce == um_int(um_arg(self->call, "nonce"), -1);
    return waits ? seat : UM_NO_SEAT;
}

static um_status paid(room_call *self) {
    int seat = unpaid_seat(self, string_at(self, um_payload(self->call), "player"));
    if (seat == UM_NO_SEAT)
        return refuse_stranger(self);
    self->seats[seat].is_paid = true;
    self->seats[seat].rating = um_arg(self->call, "rating");
    return seats_have_changed(self);
}

static void write_off(room_call *self, const um_value *pocket,
                      um_status (*spend)(um_call *, const char *, int64_t, const char *)) {
    for (size_t i = 0; i < um_count(pocket); i++)
        spend(self->call, um_copy_text(self->call, um_key_at(pocket, i)),
              um_int(um_at(pocket, i), 0), "unclaimed");
}

static um_status unpaid(room_call *self) {
    const um_message *message = um_message_of(self->call);
    if (!message)
        return UM_OK;
    const char *code = message->code ? message->code : CODE_SENT_BACK;
    // What an erased player was owed would keep the room for ever.
    if (message->goods && strcmp(code, CODE_NOT_FOUND) == 0) {
        write_off(self, um_get(message->goods, "currencies"), um_spend);
        write_off(self, um_get(message->goods, "items"), um_spend_item);
    }
    int seat = unpaid_seat(self, message->from.player);
    if (seat == UM_NO_SEAT)
        return UM_OK;
    if (unseat(self, seat))
        return UM_STOP;
    if (!self->is_match) {
        um_writer *out = um_push(self->call, "room", 0);
        um_put_string(out, "roomId", self->play.id);
        um_put_int(out, "revision", self->revision);
        um_put_string(out, "unseated", code);
        um_push_to(self->call, message->from.player);
    }
    return UM_OK;
}

static um_status tick(room_call *self) {
    if (self->phase == ROOM_ENDED)
        return UM_OK;
    if (um_is(um_arg(self->call, "timer"), ROOM_TURN_TIMER))
        return self->phase == ROOM_PLAYING ? room_turn_is_due(self) : UM_OK;
    if (self->phase == ROOM_PLAYING && self->now < room_abandoned_at(self))
        room_schedule(self, ROOM_ABANDON_TIMER, room_abandoned_at(self));
    else
        room_call_off(self, "abandoned");
    return UM_OK;
}

// --- For clients

static um_status join_room(room_call *self) {
    const char *player = um_player(self->call);
    int seat = own_seat(self);
    bool is_seated = seat != UM_NO_SEAT;
    if (!is_seated && (seat = find_seat(self, player)) == UM_NO_SEAT)
        return UM_STOP;
    um_put_int(um_reply(self->call), "seat", seat);
    if (is_seated)
        return UM_OK;
    if (self->stake && self->rules->stakes == UM_STAKES_SIGNED_IN && !um_signed_in(self->call))
        return um_fail(self->call, "sign_in_required", "Sign in to play for a stake");
    ask_to_pay(self, seat, player, NULL);
    return seats_have_changed(self);
}

static um_status leave_room(room_call *self) {
    int seat = own_seat(self);
    if (seat == UM_NO_SEAT)
        return refuse_stranger(self);
    um_put_int(um_reply(self->call), "seat", seat);
    if (self->phase == ROOM_WAITING) {
        self->leaver = um_player(self->call);
        return unseat(self, seat);
    }
    return self->phase == ROOM_ENDED || self->out & UM_SEAT(seat) ? UM_OK : room_resign(self, seat);
}

static um_status move(room_call *self) {
    um_call *call = self->call;
    int seat = own_seat(self);
    if (seat == UM_NO_SEAT)
        return refuse_stranger(self);
    if (self->phase != ROOM_PLAYING)
        return um_fail(call, "not_playing", "The game has %s",
                       self->phase == ROOM_ENDED ? "ended" : "not started");
    if (um_int(um_arg(call, "revision"), self->revision) != self->revision)
        return um_fail(call, "stale_revision", "The room has changed since that revision");
    um_put_int(um_reply(call), "revision", self->revision + 1);
    return room_move(self, seat, um_string(um_arg(call, "move")),
                     map_or_empty(self, um_arg(call, "payload")));
}

static um_status reply_with_snapshot(room_call *self, int seat) {
    if (room_has_started(self) && room_load_state(self))
        return UM_STOP;
    room_put_snapshot(self, seat, um_reply(self->call));
    return UM_OK;
}

static um_status get_room(room_call *self) {
    int seat = own_seat(self);
    if (seat == UM_NO_SEAT && room_has_started(self) && !self->rules->spectators)
        return refuse_stranger(self);
    if (um_int(um_arg(self->call, "since"), 0) != self->revision)
        return reply_with_snapshot(self, seat);
    um_put_string(um_reply(self->call), "roomId", self->play.id);
    um_put_int(um_reply(self->call), "revision", self->revision);
    return UM_OK;
}

static um_status watch_room(room_call *self) {
    int seat = own_seat(self), others = 0;
    if (seat != UM_NO_SEAT)
        return reply_with_snapshot(self, seat);
    if (!self->rules->spectators)
        return refuse_stranger(self);
    self->new_watcher = um_player(self->call);
    for (size_t i = 0; i < um_count(self->watchers); i++) {
        const char *player = room_watcher_at(self, i);
        others += player && strcmp(player, self->new_watcher) != 0;
    }
    if (others >= WATCHERS_MAX)
        return um_fail(self->call, "too_many_watchers", "A room may have at most %d watchers",
                       WATCHERS_MAX);
    room_save_table(self);
    return reply_with_snapshot(self, seat);
}

static um_status add_bot(room_call *self) {
    if (own_seat(self) == UM_NO_SEAT)
        return refuse_stranger(self);
    if (own_seat(self) != 0)
        return um_fail(self->call, "not_creator", "Only the player in seat 0 may add a bot");
    if (self->phase != ROOM_WAITING)
        return refuse_started(self);
    if (!self->rules->bot || self->stake || self->invited || self->is_match)
        return um_fail(self->call, "no_bots", "%s",
                       !self->rules->bot ? "This game has no bot"
                       : self->stake     ? "A bot cannot play for a stake"
                                         : "This room is kept for other players");
    int seat = free_seat(self);
    if (seat == UM_NO_SEAT)
        return refuse_full(self);
    self->seats[seat] = (room_seat){.is_bot = true, .is_paid = true};
    um_put_int(um_reply(self->call), "seat", seat);
    return seats_have_changed(self);
}

static const char *new_room_id(room_call *self) {
    static const char digits[] = "0123456789abcdefghjkmnpqrstvwxyz";
    char *id = um_alloc(self->call, strlen(self->game) + 1 + ID_CHARACTERS + 1, 1);
    char *at = stpcpy(stpcpy(id, self->game), ".");
    for (int i = 0; i < ID_CHARACTERS; i++)
        at[i] = digits[um_random(self->call, sizeof digits - 1)];
    return id;
}

// Each asker's message can make the new room, since they may arrive in any order.
static void open_rematch(room_call *self) {
    um_writer *out = um_send(self->call, (um_target){.kind = UM_ROOM_KIND, .key = self->rematch},
                             um_routed_id(UM_ROOM_OPEN, self->game));
    if (self->stake)
        um_put_value(out, "stake", self->stake);
    um_put_value(out, "options", self->options);
    um_put_int(out, "seats", self->seat_count);
    um_open_array(out, "invited");
    for (int seat = 0; seat < self->seat_count; seat++) {
        const char *player = self->seats[(seat + self->seat_count - 1) % self->seat_count].player;
        if (player)
            um_put_string(out, NULL, player);
        else
            um_put_nil(out, NULL);
    }
    um_close(out);
    um_open_array(out, "joining");
    um_open_map(out, NULL);
    um_put_string(out, "player", um_player(self->call));
}

static um_status rematch(room_call *self) {
    if (own_seat(self) == UM_NO_SEAT)
        return refuse_stranger(self);
    if (self->phase != ROOM_ENDED || !room_has_started(self))
        return um_fail(self->call, "not_ended", "No game has been played to its end here");
    if (!self->rematch) {
        if (room_load_state(self))
            return UM_STOP;
        self->rematch = new_room_id(self);
        self->has_changed_table = true;
        room_save(self);
        room_push_snapshots(self);
    }
    open_rematch(self);
    um_put_string(um_reply(self->call), "roomId", self->rematch);
    return UM_OK;
}

// --- The table of handlers

typedef struct {
    const um_rules *rules;
    um_status (*serve)(room_call *self);
    char name[GAME_NAME_BYTES_MAX + sizeof ".watchRoom"];
} route;

static um_status serve(um_call *call) {
    const route *to = um_context(call);
    room_call room;
    room_init(&room, call, to->rules);
    um_status status = room_load(&room) || to->serve == open_room
                           ? to->serve(&room)
                           : um_fail(call, CODE_NOT_FOUND, "There is no such room");
    room_fini(&room);
    return status;
}

static um_status describe(um_call *call) {
    static const char *const stakes[] = {"anyone", "signedIn", "none"};
    const um_rules *rules = ((const route *)um_context(call))->rules;
    const um_value *options = um_arg(call, "options");
    const um_field seats[] = {
        {"seats", UM_FIELD_INT, .min = rules->seats, .max = MAX(rules->seats, rules->seats_max)},
        {"options", .type = UM_FIELD_MAP},
        {0},
    };
    // Another name may have the same hash.
    if (um_arg(call, "game") && !um_is(um_arg(call, "game"), rules->name))
        return um_fail(call, CODE_NOT_FOUND, "There is no such game");
    if (um_check_fields(call, seats, um_payload(call)) ||
        um_check_fields(call, rules->options, options))
        return UM_STOP;
    um_writer *out = um_reply(call);
    um_put_int(out, "seats", um_int(um_arg(call, "seats"), rules->seats));
    um_put_string(out, "stakes", stakes[rules->stakes]);
    um_open_map(out, "options");
    for (const um_field *field = rules->options; field && field->name; field++) {
        if (um_get(options, field->name))
            um_put_value(out, field->name, um_get(options, field->name));
    }
    return UM_OK;
}

static const um_field move_fields[] = {
    {"move", UM_FIELD_STRING, .required = true, .min = 1, .max = MOVE_NAME_BYTES_MAX},
    {"payload", .type = UM_FIELD_MAP},
    {"revision", .type = UM_FIELD_INT},
    {0},
};
static const um_field get_fields[] = {{"since", .type = UM_FIELD_INT}, {0}};
static const um_field open_fields[] = {
    {"seats", UM_FIELD_INT, .required = true, .min = 2, .max = UM_SEATS_MAX},
    {"joining", UM_FIELD_ARRAY, .required = true, .min = 1, .max = UM_SEATS_MAX},
    {0},
};
static const char *const documents[] = {"table", "room", "state", NULL};

static const struct {
    um_handler handler;
    um_status (*serve)(room_call *self);
} templates[] = {
    {{.id = UM_ROOM_JOIN, .name = "joinRoom"}, join_room},
    {{.id = UM_ROOM_LEAVE, .name = "leaveRoom"}, leave_room},
    {{.id = UM_ROOM_MOVE, .name = "move", .fields = move_fields}, move},
    {{.id = UM_ROOM_GET, .name = "getRoom", .kind = UM_READ, .fields = get_fields}, get_room},
    {{.id = UM_ROOM_WATCH, .name = "watchRoom", .flags = UM_LARGE_REPLY}, watch_room},
    {{.id = UM_ROOM_ADD_BOT, .name = "addBot"}, add_bot},
    {{.id = UM_ROOM_REMATCH, .name = "rematch"}, rematch},
    {{.id = UM_ROOM_DESCRIBE, .name = "describe", .kind = UM_QUESTION}, NULL},
    {{.id = UM_ROOM_OPEN, .name = "open", .access = UM_INTERNAL, .fields = open_fields}, open_room},
    {{.id = UM_ROOM_PAID, .name = "paid", .access = UM_INTERNAL}, paid},
    {{.id = UM_ROOM_UNPAID, .name = "unpaid", .access = UM_INTERNAL}, unpaid},
    {{.id = UM_ROOM_TICK, .name = "tick", .access = UM_INTERNAL}, tick},
};

// NULL if nothing is.
static const char *what_is_wrong(const um_rules *rules) {
    size_t size = rules->name ? strspn(rules->name, "abcdefghijklmnopqrstuvwxyz0123456789-") : 0;
    if (size == 0 || size > GAME_NAME_BYTES_MAX || rules->name[size])
        return "its name must be 1 to 24 of a-z, 0-9 and '-'";
    if (rules->seats < 2 || MAX(rules->seats, rules->seats_max) > UM_SEATS_MAX ||
        (rules->seats_max && rules->seats_max < rules->seats))
        return "it must have from 2 to 16 seats";
    if (rules->turn_seconds < 0 || rules->clock.seconds < 0 || rules->clock.increment < 0 ||
        (rules->clock.seconds ? rules->turn_seconds : rules->clock.increment))
        return "it may have a positive turn_seconds or clock.seconds, but not both";
    if ((unsigned)rules->stakes > UM_STAKES_NONE)
        return "its stakes must be one of um_stakes";
    if (!rules->view || !rules->moves || !rules->moves->name)
        return "it must have a view and a move";
    for (const um_move *each = rules->moves; each->name; each++) {
        if (!each->run || !*each->name || strlen(each->name) > MOVE_NAME_BYTES_MAX)
            return "each move must have a function, and a name of 1 to 64 bytes";
    }
    return NULL;
}

um_handler *um_room_handlers(const um_rules *rules, const um_handler *others) {
    const char *wrong = what_is_wrong(rules);
    if (wrong)
        fprintf(stderr, "the game '%s': %s\n", rules->name ? rules->name : "", wrong);
    UM_ENSURE(!wrong);

    size_t count = 0;
    while (others && others[count].name)
        count++;
    size_t table_bytes = (count + UM_COUNT_OF(templates) + 1) * sizeof(um_handler);
    um_handler *table = um_memory_new(1, table_bytes + UM_COUNT_OF(templates) * sizeof(route));
    route *routes = (route *)(void *)((char *)table + table_bytes);
    if (count > 0)
        memcpy(table, others, count * sizeof *table);
    for (size_t i = 0; i < UM_COUNT_OF(templates); i++) {
        um_handler *each = &table[count + i];
        *each = templates[i].handler;
        routes[i] = (route){rules, .serve = templates[i].serve};
        snprintf(routes[i].name, sizeof routes[i].name, "%s.%s", rules->name, each->name);
        each->id = um_routed_id(each->id, rules->name);
        each->name = routes[i].name;
        each->context = &routes[i];
        each->games = rules->games;
        each->run = each->kind == UM_QUESTION ? describe : serve;
        if (each->kind == UM_QUESTION)
            continue;
        each->documents = documents;
        each->format = rules->version;
        each->record = (um_record){UM_ROOM_KIND, each->access == UM_INTERNAL ? NULL : "roomId",
                                   .create = templates[i].serve == open_room};
    }
    return table;
}
