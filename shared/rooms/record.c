// Reads and writes a room's documents, which are the same as the JavaScript library's.
#include "rooms/room.h"
#include "umpire/codes.h"

#include <sys/param.h>

enum { WATCH_MS = 2 * 60 * 1000 };

static const char *const phases[] = {"waiting", "playing", "ended"};

void room_init(room_call *self, um_call *call, const um_rules *rules) {
    *self =
        (room_call){.call = call, .rules = rules, .now = um_now(call), .emptied_by = UM_NO_SEAT};
    self->play.id = um_key(call);
    self->play.content = um_get(um_pack_content(um_current_pack(call)), "custom");
}

void room_fini(room_call *self) {
    um_writer_destroy(&self->scratch);
    um_arena_destroy(&self->memory);
}

// --- Values of the call's own, end to end in one writer

um_writer *room_open_value(room_call *self) {
    if (!self->scratch)
        self->scratch = um_writer_new();
    self->scratch_used = um_writer_bytes(self->scratch).size;
    um_open_map(self->scratch, NULL);
    return self->scratch;
}

um_text room_close_value(room_call *self) {
    um_text all = um_writer_bytes(self->scratch);
    um_text last = {all.data + self->scratch_used, all.size - self->scratch_used};
    return (um_text){um_copy_text(self->call, last), last.size};
}

const um_value *room_parse(room_call *self, um_text bytes) {
    if (!self->memory)
        self->memory = um_arena_new();
    um_problem why;
    const um_value *value = um_msgpack_parse(self->memory, bytes, &why);
    if (!value)
        um_fail(self->call, CODE_TOO_LARGE, "The rules wrote too much: %s", why.text);
    return value;
}

// --- Seats and watchers

int room_seat_of(const room_call *self, const char *player) {
    for (int seat = 0; player && seat < self->seat_count; seat++) {
        if (self->seats[seat].player && strcmp(self->seats[seat].player, player) == 0)
            return seat;
    }
    return UM_NO_SEAT;
}

um_seats room_humans(const room_call *self) {
    um_seats found = 0;
    for (int seat = 0; seat < self->seat_count; seat++)
        found |= self->seats[seat].player ? UM_SEAT(seat) : 0;
    return found;
}

um_seats room_bots(const room_call *self) {
    um_seats found = 0;
    for (int seat = 0; seat < self->seat_count; seat++)
        found |= self->seats[seat].is_bot ? UM_SEAT(seat) : 0;
    return found;
}

// The change that fills and pays the last seat also starts the game.
bool room_has_started(const room_call *self) {
    for (int seat = 0; seat < self->seat_count; seat++) {
        if (!self->seats[seat].is_paid)
            return false;
    }
    return true;
}

const char *room_watcher_at(const room_call *self, size_t index) {
    if (um_int(um_at(self->watchers, index), 0) <= self->now)
        return NULL;
    const char *player = um_copy_text(self->call, um_key_at(self->watchers, index));
    return room_seat_of(self, player) == UM_NO_SEAT ? player : NULL;
}

// --- Reading

static const char *string_or_null(const room_call *self, const um_value *value) {
    return value ? um_copy_text(self->call, um_string(value)) : NULL;
}

static void load_table(room_call *self, const um_value *table) {
    self->game = string_or_null(self, um_get(table, "game"));
    self->version = (uint32_t)um_int(um_get(table, "version"), 1);
    self->options = um_get(table, "options");
    self->stake = um_get(table, "stake");
    self->is_match = um_bool(um_get(table, "isMatch"), false);
    self->invited = um_get(table, "invited");
    self->watchers = um_get(table, "watchers");
    self->rematch = string_or_null(self, um_get(table, "rematch"));
    const um_value *seats = um_get(table, "seats");
    self->seat_count = (int)MIN(um_count(seats), UM_SEATS_MAX);
    for (int seat = 0; seat < self->seat_count; seat++) {
        const um_value *each = um_at(seats, (size_t)seat), *player = um_get(each, "player");
        self->seats[seat] = (room_seat){.player = string_or_null(self, player),
                                        .is_bot = !player && um_get(each, "bot"),
                                        .is_paid = um_bool(um_get(each, "paid"), false),
                                        .nonce = um_int(um_get(each, "nonce"), 0),
                                        .rating = um_get(each, "rating")};
    }
}

static um_seats seats_of(const um_value *list) {
    um_seats seats = 0;
    for (size_t i = 0; i < um_count(list); i++)
        seats |= UM_SEAT(um_int(um_at(list, i), 0) & (UM_SEATS_MAX - 1));
    return seats;
}

static void load_progress(room_call *self, const um_value *room) {
    const um_value *phase = um_get(room, "phase"), *turn = um_get(room, "turn"),
                   *out = um_get(room, "out"), *clocks = um_get(room, "clocks");
    while (self->phase < ROOM_ENDED && !um_is(phase, phases[self->phase]))
        self->phase++;
    self->revision = um_int(um_get(room, "revision"), 0);
    self->since = um_int(um_get(room, "since"), 0);
    self->deadline = um_int(um_get(room, "deadline"), 0);
    self->moved = um_int(um_get(room, "moved"), 0);
    self->result = self->phase == ROOM_ENDED ? um_get(room, "result") : NULL;
    self->turn = seats_of(turn);
    for (size_t i = 0; i < MIN(um_count(out), UM_SEATS_MAX); i++) {
        self->out_order[self->out_count++] = seats_of(um_at(out, i));
        self->out |= self->out_order[i];
    }
    self->has_clocks = clocks != NULL;
    for (int seat = 0; clocks && seat < self->seat_count; seat++)
        self->clocks[seat] = um_int(um_at(clocks, (size_t)seat), 0);
}

bool room_load(room_call *self) {
    const um_value *table = um_read(self->call, "table").value;
    if (!table)
        return false;
    load_table(self, table);
    load_progress(self, um_read(self->call, "room").value);
    return true;
}

void *room_stored_state(const room_call *self) {
    void *state = um_alloc(self->call, self->rules->state_size + 1, 1);
    if (self->stored_state.size > 0)
        memcpy(state, self->stored_state.data,
               MIN(self->stored_state.size, self->rules->state_size));
    return state;
}

um_status room_load_state(room_call *self) {
    const um_value *state = um_get(um_read(self->call, "state").value, "state");
    // Its `setup` refused.
    if (!state && self->phase == ROOM_ENDED)
        return UM_OK;
    self->stored_state = um_string(state);
    self->state = room_stored_state(self);
    // If newer rules wrote it, um_read has already refused, and that refusal stands.
    if (um_type_of(state) != UM_BYTES)
        return um_fail(self->call, CODE_UNAVAILABLE, "Other rules of %s began this room",
                       self->game);
    return UM_OK;
}

// --- Writing

void room_put_seats(um_writer *out, const char *key, um_seats seats) {
    um_open_array(out, key);
    for (; seats; seats &= seats - 1)
        um_put_int(out, NULL, room_lowest(seats));
    um_close(out);
}

void room_put_progress(const room_call *self, um_writer *out) {
    um_put_string(out, "phase", phases[self->phase]);
    um_put_int(out, "revision", self->revision);
    room_put_seats(out, "turn", self->turn);
    um_put_int(out, "since", self->since);
    if (self->deadline)
        um_put_int(out, "deadline", self->deadline);
    if (!self->has_clocks)
        return;
    um_open_array(out, "clocks");
    for (int seat = 0; seat < self->seat_count; seat++)
        um_put_int(out, NULL, self->clocks[seat]);
    um_close(out);
}

static void put_seat(um_writer *out, const room_seat *seat) {
    if (!seat->player && !seat->is_bot) {
        um_put_nil(out, NULL);
        return;
    }
    um_open_map(out, NULL);
    if (seat->is_bot) {
        um_put_bool(out, "bot", true);
    } else {
        um_put_string(out, "player", seat->player);
        um_put_int(out, "nonce", seat->nonce);
    }
    um_put_bool(out, "paid", seat->is_paid);
    if (seat->rating)
        um_put_value(out, "rating", seat->rating);
    um_close(out);
}

static void put_watchers(const room_call *self, um_writer *out) {
    um_open_map(out, "watchers");
    for (size_t i = 0; i < um_count(self->watchers); i++) {
        const char *player = room_watcher_at(self, i);
        if (player && !(self->new_watcher && strcmp(player, self->new_watcher) == 0))
            um_put_value(out, player, um_at(self->watchers, i));
    }
    if (self->new_watcher)
        um_put_int(out, self->new_watcher, self->now + WATCH_MS);
    um_close(out);
}

void room_save_table(room_call *self) {
    um_writer *out = um_write(self->call, "table", 1, NULL);
    um_put_string(out, "game", self->game);
    um_put_int(out, "version", self->version);
    um_put_value(out, "options", self->options);
    if (self->stake)
        um_put_value(out, "stake", self->stake);
    if (self->is_match)
        um_put_bool(out, "isMatch", true);
    um_open_array(out, "seats");
    for (int seat = 0; seat < self->seat_count; seat++)
        put_seat(out, &self->seats[seat]);
    um_close(out);
    if (self->invited)
        um_put_value(out, "invited", self->invited);
    if (self->watchers || self->new_watcher)
        put_watchers(self, out);
    if (self->rematch)
        um_put_string(out, "rematch", self->rematch);
}

void room_save(room_call *self) {
    self->revision++;
    self->since = self->now;
    if (self->has_changed_table)
        room_save_table(self);

    um_writer *out = um_write(self->call, "room", 1, NULL);
    room_put_progress(self, out);
    if (self->moved)
        um_put_int(out, "moved", self->moved);
    um_open_array(out, "out");
    for (int i = 0; i < self->out_count; i++)
        room_put_seats(out, NULL, self->out_order[i]);
    um_close(out);
    if (self->result)
        um_put_value(out, "result", self->result);

    if (!self->state)
        return;
    um_text state = {self->state, self->rules->state_size};
    if (!self->stored_state.data || !um_text_equal(state, self->stored_state))
        um_put_bytes(um_write(self->call, "state", MAX(self->rules->version, 1), NULL), "state",
                     state.data, state.size);
}

void room_schedule(room_call *self, const char *timer, int64_t at_ms) {
    um_put_string(um_schedule(self->call, timer, at_ms, um_routed_id(UM_ROOM_TICK, self->game)),
                  "timer", timer);
}
