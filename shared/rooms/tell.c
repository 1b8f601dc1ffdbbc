// All that a room tells its members and spectators.
#include "rooms/room.h"

#include <math.h>

// A larger view is pushed as a patch, if that is smaller.
enum { WHOLE_VIEW_BYTES_MAX = 1024 };

void room_show(room_call *self, int seat) {
    um_play *play = &self->play;
    play->state = self->state;
    play->options = self->options;
    play->payload = NULL;
    play->version = self->version;
    play->seats = self->seat_count;
    play->seat = seat;
    play->now = self->since; // so that a revision has one view, whenever it is read
    play->turn = self->turn;
    play->out = self->out;
    play->ended = self->phase == ROOM_ENDED;
}

static um_text view_of(room_call *self, const um_play *play, int seat) {
    self->rules->view(play, seat, room_open_value(self));
    return room_close_value(self);
}

um_text room_view(room_call *self, int seat) {
    room_show(self, UM_NO_SEAT);
    return view_of(self, &self->play, seat);
}

static bool sees(const room_event *event, int seat) {
    return seat == UM_NO_SEAT ? event->to == UM_EVERYONE : (event->to & UM_SEAT(seat)) != 0;
}

static void put_events(room_call *self, int seat, um_writer *out) {
    bool has_any = false;
    for (const room_event *each = self->events; each; each = each->next) {
        if (!sees(each, seat))
            continue;
        if (!has_any)
            um_open_array(out, "events");
        has_any = true;
        um_open_map(out, NULL);
        um_put_string(out, "event", each->name);
        um_put_value(out, "data", room_parse(self, each->data));
        um_close(out);
    }
    if (has_any)
        um_close(out);
}

// --- Snapshots

static void put_seat(const room_call *self, int seat, um_writer *out) {
    const room_seat *taken = &self->seats[seat];
    if (!taken->player && !taken->is_bot) {
        um_put_nil(out, NULL);
        return;
    }
    um_open_map(out, NULL);
    if (taken->is_bot)
        um_put_bool(out, "bot", true);
    else
        um_put_string(out, "player", taken->player);
    um_put_bool(out, "paid", taken->is_paid);
    if (self->out & UM_SEAT(seat))
        um_put_bool(out, "out", true);
    if (um_get(taken->rating, "r"))
        um_put_int(out, "rating", lround(um_number(um_get(taken->rating, "r"), 0)));
    um_close(out);
}

void room_put_snapshot(room_call *self, int seat, um_writer *out) {
    um_put_string(out, "roomId", self->play.id);
    um_put_string(out, "game", self->game);
    room_put_progress(self, out);
    um_put_int(out, "now", self->now);
    if (seat == UM_NO_SEAT)
        um_put_nil(out, "seat");
    else
        um_put_int(out, "seat", seat);
    um_open_array(out, "seats");
    for (int each = 0; each < self->seat_count; each++)
        put_seat(self, each, out);
    um_close(out);
    if (self->stake)
        um_put_value(out, "stake", self->stake);
    um_put_value(out, "options", self->options);
    if (self->invited)
        um_put_bool(out, "invited", true);
    if (self->state && (seat != UM_NO_SEAT || self->rules->spectators))
        um_put_value(out, "view", room_parse(self, room_view(self, seat)));
    if (self->result)
        um_put_value(out, "result", self->result);
    if (self->rematch)
        um_put_string(out, "rematch", self->rematch);
}

// Newer rules may no longer allow spectators.
static bool is_watched(const room_call *self) {
    for (size_t i = 0; i < um_count(self->watchers); i++) {
        if (room_watcher_at(self, i))
            return !self->rules || self->rules->spectators;
    }
    return false;
}

static void address(room_call *self, int seat) {
    if (seat != UM_NO_SEAT) {
        um_push_to(self->call, self->seats[seat].player);
        return;
    }
    if (self->leaver)
        um_push_to(self->call, self->leaver);
    for (size_t i = 0; i < um_count(self->watchers); i++) {
        const char *player = room_watcher_at(self, i);
        if (player && !(self->leaver && strcmp(player, self->leaver) == 0))
            um_push_to(self->call, player);
    }
}

static bool is_listening(const room_call *self, int seat) {
    return seat == UM_NO_SEAT ? self->leaver || is_watched(self) : self->seats[seat].player != NULL;
}

void room_push_snapshots(room_call *self) {
    if (self->is_match && !room_has_started(self))
        return;
    for (int seat = UM_NO_SEAT; seat < self->seat_count; seat++) {
        if (!is_listening(self, seat))
            continue;
        um_writer *out = um_push(self->call, "room", 0);
        room_put_snapshot(self, seat, out);
        put_events(self, seat, out);
        address(self, seat);
    }
}

// --- Moves

typedef struct {
    int seat;
    um_text content; // a view, or {patch}
    bool is_patch, is_told;
} listener;

static void try_patch(room_call *self, um_play *before, listener *to) {
    if (!before->state)
        before->state = room_stored_state(self);
    const um_value *old = room_parse(self, view_of(self, before, to->seat));
    um_writer *out = room_open_value(self);
    um_open_array(out, "patch");
    room_put_patch(out, old, room_parse(self, to->content));
    um_text patch = room_close_value(self);
    to->is_patch = patch.size < to->content.size;
    if (to->is_patch)
        to->content = patch;
}

static bool hear_the_same(const room_call *self, const listener *a, const listener *b) {
    for (const room_event *each = self->events; each; each = each->next) {
        if (sees(each, a->seat) != sees(each, b->seat))
            return false;
    }
    return a->is_patch == b->is_patch && um_text_equal(a->content, b->content);
}

void room_push_move(room_call *self, um_play before) {
    listener all[UM_SEATS_MAX + 1], *end = all;
    before.state = NULL;
    for (int seat = UM_NO_SEAT; seat < self->seat_count; seat++) {
        if (!is_listening(self, seat))
            continue;
        *end = (listener){.seat = seat, .content = room_view(self, seat)};
        if (end->content.size > WHOLE_VIEW_BYTES_MAX)
            try_patch(self, &before, end);
        end++;
    }
    for (listener *first = all; first < end; first++) {
        if (first->is_told)
            continue;
        um_writer *out = um_push(self->call, "room", 0);
        um_put_string(out, "roomId", self->play.id);
        room_put_progress(self, out);
        const um_value *content = room_parse(self, first->content);
        if (first->is_patch)
            um_put_value(out, "patch", um_get(content, "patch"));
        else
            um_put_value(out, "view", content);
        put_events(self, first->seat, out);
        for (listener *each = first; each < end; each++) {
            if (each == first || (!each->is_told && hear_the_same(self, first, each))) {
                each->is_told = true;
                address(self, each->seat);
            }
        }
    }
}
