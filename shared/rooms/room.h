// A room, for the length of one call.
#ifndef ROOMS_ROOM_H
#define ROOMS_ROOM_H

#include "umpire/base.h"
#include "umpire/rooms.h"

#define ROOM_DAY_MS INT64_C(86400000)
#define ROOM_TURN_TIMER "turn"
#define ROOM_ABANDON_TIMER "abandon"

typedef enum { ROOM_WAITING, ROOM_PLAYING, ROOM_ENDED } room_phase;

typedef struct {
    const char *player; // NULL for a bot or a free seat
    bool is_bot, is_paid;
    int64_t nonce; // tells this seating's messages from those of the player's earlier ones
    const um_value *rating;
} room_seat;

typedef struct room_event {
    struct room_event *next;
    const char *name;
    um_seats to;
    um_text data;
} room_event;

typedef struct {
    um_play play; // what the rules see, which is filled in from the rest
    um_call *call;
    const um_rules *rules; // NULL where none may run
    int64_t now;

    // The document `table`.
    const char *game, *rematch;
    uint32_t version;
    const um_value *options, *stake, *invited, *watchers;
    bool is_match;
    int seat_count;
    room_seat seats[UM_SEATS_MAX];

    // The document `room`.
    room_phase phase;
    int64_t revision, since, deadline;
    int64_t moved; // when a human last did
    um_seats turn, out;
    um_seats out_order[UM_SEATS_MAX]; // those that one change put out share a place
    int out_count;
    bool has_clocks;
    int64_t clocks[UM_SEATS_MAX];
    const um_value *result;

    // The document `state`.
    um_text stored_state;
    void *state;

    // What this call has done.
    bool has_changed_table, is_new_turn, has_ended, is_draw, has_refused_to_start;
    int emptied_by; // the seat whose going out left nobody on turn, or UM_NO_SEAT
    um_seats places[UM_SEATS_MAX];
    int place_count;
    room_event *events, *last_event;
    const char *new_watcher, *leaver;

    um_writer *scratch;
    size_t scratch_used;
    um_arena *memory;
} room_call;

static inline um_seats room_all_seats(const room_call *self) {
    return UM_SEAT(self->seat_count) - 1;
}

static inline int room_lowest(um_seats seats) {
    return seats ? __builtin_ctz(seats) : UM_NO_SEAT;
}

// --- record.c

void room_init(room_call *self, um_call *call, const um_rules *rules);
void room_fini(room_call *self);
// False if there is no room yet.
bool room_load(room_call *self);
um_status room_load_state(room_call *self);
// A copy of the state as it was before this call.
void *room_stored_state(const room_call *self);
void room_save_table(room_call *self);
// Makes the next revision.
void room_save(room_call *self);

// A value of the call's own: open a map, fill it, and close it for bytes that last.
um_writer *room_open_value(room_call *self);
um_text room_close_value(room_call *self);
const um_value *room_parse(room_call *self, um_text bytes);

int room_seat_of(const room_call *self, const char *player);
um_seats room_humans(const room_call *self);
um_seats room_bots(const room_call *self);
bool room_has_started(const room_call *self);
// The uuid at that index of `watchers`, unless their time is up or they have taken a seat.
const char *room_watcher_at(const room_call *self, size_t index);
void room_put_seats(um_writer *out, const char *key, um_seats seats);
// phase, revision, turn, since, deadline and clocks.
void room_put_progress(const room_call *self, um_writer *out);
void room_schedule(room_call *self, const char *timer, int64_t at_ms);

// --- result.c. A paid seat is released once: when it is freed, or when the room ends.

void room_refund_seat(room_call *self, int seat);
// Ends the game by `places`.
void room_finish(room_call *self, const char *reason);
// Ends the room with a refund, saves it and tells its members. No rules run.
void room_call_off(room_call *self, const char *reason);

// --- play.c. Each runs the rules, saves the room and tells its members.

um_status room_start(room_call *self);
um_status room_move(room_call *self, int seat, um_text name, const um_value *payload);
um_status room_resign(room_call *self, int seat);
um_status room_turn_is_due(room_call *self);
// When a game in play counts as abandoned.
int64_t room_abandoned_at(const room_call *self);

// --- tell.c

// Fills in `play`, for a seat that acts or for a view.
void room_show(room_call *self, int seat);
um_text room_view(room_call *self, int seat);
void room_put_snapshot(room_call *self, int seat, um_writer *out);
void room_push_snapshots(room_call *self);
// `before` is `play` as it was for the last revision's views, but for its state.
void room_push_move(room_call *self, um_play before);

// --- patch.c

// Adds to the open array the operations of RFC 6902 that turn `from` into `to`.
void room_put_patch(um_writer *out, const um_value *from, const um_value *to);

#endif
