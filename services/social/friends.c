#include "friends.h"

#include "inbox.h"
#include "pairs.h"
#include "rooms.h"
#include "service.h"

#include <ctype.h>
#include <string.h>
#include <umpire/codes.h>
#include <umpire/leaderboard.h>

// --- Codes

// Without 0, 1, I and O, which are mistaken for each other. Ten of them hold 50 bits.
static const char alphabet[] = "23456789ABCDEFGHJKLMNPQRSTUVWXYZ";

static um_target record_of(const char *code) {
    return (um_target){.kind = FRIEND_CODE_KIND, .key = code};
}

um_status friends_get_code(um_call *call) {
    pairs self = pairs_read(call);
    if (!self.code || um_bool(um_arg(call, "replace"), false)) {
        if (self.code)
            um_put_bool(um_send(call, record_of(self.code), SOCIAL_KEEP_CODE), "drop", true);
        char *code = um_alloc(call, FRIEND_CODE_LENGTH + 1, 1);
        for (size_t i = 0; i < FRIEND_CODE_LENGTH; i++)
            code[i] = alphabet[um_random(call, sizeof alphabet - 1)];
        self.code = code;
    }
    pairs_write(&self);
    um_send(call, record_of(self.code), SOCIAL_KEEP_CODE);
    um_put_string(um_reply(call), "friendCode", self.code);
    return UM_OK;
}

um_status friends_keep_code(um_call *call) {
    const char *player = um_message_of(call)->from.player;
    const um_value *owner = um_get(um_read(call, FRIEND_CODE_DOCUMENT).value, "player");
    if (owner && !um_is(owner, player))
        return UM_OK;
    int64_t days = um_bool(um_arg(call, "drop"), false) ? 0 : FRIEND_CODE_DAYS;
    um_put_string(um_write(call, FRIEND_CODE_DOCUMENT, 1, NULL), "player", player);
    um_expire(call, um_now(call) + days * DAY_MS);
    return UM_OK;
}

// In any case, and with any spaces and dashes. NULL if it can be no code.
static const char *code_arg(um_call *call) {
    um_text typed = um_string(um_arg(call, "code"));
    char *code = um_alloc(call, typed.size + 1, 1);
    size_t size = 0;
    for (size_t i = 0; i < typed.size; i++) {
        if (typed.data[i] != ' ' && typed.data[i] != '-')
            code[size++] = (char)toupper((unsigned char)typed.data[i]);
    }
    return size == FRIEND_CODE_LENGTH && strspn(code, alphabet) == size ? code : NULL;
}

static um_status refuse_code(um_call *call) {
    return um_fail(call, CODE_NOT_FOUND, "No player has that code");
}

// --- What a player does

static const char *state_name(pair_state state) {
    return state == PAIR_ENDED ? "none" : pair_lists[state];
}

static void tell(um_call *call, pair own) {
    um_writer *out = um_send(call, (um_target){.player = own.player}, SOCIAL_HEAR_FRIEND);
    um_put_int(out, "epoch", own.epoch);
    um_put_bool(out, "mine", own.state & PAIR_SENT);
    um_put_bool(out, "yours", own.state & PAIR_RECEIVED);
    um_on_refused(call, SOCIAL_FRIEND_UNHEARD);
}

static pair next_epoch(pair old, pair_state state) {
    return (pair){old.player, old.epoch + 1, state};
}

static void put_pair(um_writer *out, pair own) {
    um_put_string(out, "uuid", own.player);
    um_put_string(out, "state", state_name(own.state));
}

static um_status check_caps(pairs *self, bool may_forget) {
    bool has_too_many_friends =
        pairs_count(self, PAIR_FRIENDS) + pairs_count(self, PAIR_SENT) > PAIRS_FRIENDS_MAX;
    if (!has_too_many_friends && pairs_count(self, PAIR_BLOCKED) <= PAIRS_BLOCKED_MAX)
        return UM_OK;
    if (may_forget)
        return pairs_forget_erased(self) ? UM_STOP : check_caps(self, false);
    if (has_too_many_friends)
        return um_fail(self->call, "too_many_friends",
                       "A player may have %d friends, with the requests they have sent",
                       PAIRS_FRIENDS_MAX);
    return um_fail(self->call, "too_many_blocked", "A player may block %d others",
                   PAIRS_BLOCKED_MAX);
}

static um_status act(um_call *call, pair wanted) {
    if (strcmp(wanted.player, um_player(call)) == 0)
        return um_fail(call, CODE_INVALID_PAYLOAD, "That player is the caller");
    put_pair(um_reply(call), wanted);
    pair old = pair_with(call, wanted.player);
    if (old.state == wanted.state && old.epoch == wanted.epoch)
        return UM_OK;
    pairs self = pairs_read(call);
    pairs_set(&self, wanted);
    if (check_caps(&self, true))
        return UM_STOP;
    pairs_write(&self);
    tell(call, wanted);
    return UM_OK;
}

// One record's entry from um_peek, which is nil if it has none. NULL means "return UM_STOP".
static const um_value *peek(um_call *call, um_target record, const char *document) {
    return um_at(um_peek(call, &record, 1, UM_DOCUMENTS(document)), 0);
}

um_status friends_ask(um_call *call) {
    const char *code = code_arg(call);
    if (!code)
        return refuse_code(call);
    const um_value *found = peek(call, record_of(code), FRIEND_CODE_DOCUMENT);
    const um_value *owner = um_get(um_get(found, FRIEND_CODE_DOCUMENT), "player");
    if (!owner)
        return found ? refuse_code(call) : UM_STOP;
    const char *player = um_copy_text(call, um_string(owner));
    // The player's own record decides, so a code ends the moment it is replaced or they are erased.
    found = peek(call, (um_target){.player = player}, PAIRS_DOCUMENT);
    const um_value *theirs = um_get(found, PAIRS_DOCUMENT);
    if (!um_is(um_get(theirs, "code"), code))
        return found ? refuse_code(call) : UM_STOP;

    pair own = pair_with(call, player);
    if (own.state == PAIR_BLOCKED)
        return um_fail(call, "player_blocked", "Unblock that player first");
    // They may remember an epoch that this side has forgotten, and would drop an older request.
    int64_t epoch = pair_in(theirs, um_player(call)).epoch;
    if (epoch > own.epoch)
        own = (pair){player, epoch, PAIR_ENDED};
    own.state |= PAIR_SENT;
    return act(call, own);
}

um_status friends_accept(um_call *call) {
    pair own = pair_with(call, text_arg(call, "uuid"));
    if (!(own.state & PAIR_RECEIVED))
        return um_fail(call, CODE_NOT_FOUND, "There is no request from that player");
    own.state = PAIR_FRIENDS;
    return act(call, own);
}

um_status friends_remove(um_call *call) {
    pair own = pair_with(call, text_arg(call, "uuid"));
    return act(call, own.state & PAIR_FRIENDS ? next_epoch(own, PAIR_ENDED) : own);
}

um_status friends_block(um_call *call) {
    pair own = pair_with(call, text_arg(call, "uuid"));
    // Another spelling of a uuid would reach the same record, and block nobody.
    if (strspn(own.player, "0123456789abcdef-") != um_string(um_arg(call, "uuid")).size)
        return um_fail(call, CODE_NOT_FOUND, "There is no such player");
    const um_value *found = peek(call, (um_target){.player = own.player}, PAIRS_DOCUMENT);
    if (um_type_of(found) != UM_MAP)
        return found ? um_fail(call, CODE_NOT_FOUND, "There is no such player") : UM_STOP;
    rooms_renew_tickets(call);
    return act(call, own.state == PAIR_BLOCKED ? own : next_epoch(own, PAIR_BLOCKED));
}

// The next epoch ends any request that they made meanwhile.
um_status friends_unblock(um_call *call) {
    pair own = pair_with(call, text_arg(call, "uuid"));
    rooms_renew_tickets(call);
    return act(call, own.state == PAIR_BLOCKED ? next_epoch(own, PAIR_ENDED) : own);
}

// --- What the other side says

static pair merge(pair own, const um_value *said) {
    int64_t epoch = um_int(um_get(said, "epoch"), 0);
    if (epoch < own.epoch)
        return own;
    pair_state no = own.state == PAIR_BLOCKED ? PAIR_BLOCKED : PAIR_ENDED;
    if (epoch > own.epoch)
        own = (pair){own.player, epoch, no};
    // They hold a yes that this side has withdrawn, and since forgotten.
    if (um_bool(um_get(said, "yours"), false) && !(own.state & PAIR_SENT))
        return next_epoch(own, no);
    if (um_bool(um_get(said, "mine"), false) && own.state != PAIR_BLOCKED)
        own.state |= PAIR_RECEIVED;
    return own;
}

// The oldest gives way, or else a few strangers could keep every later request out.
static void cap_requests(pairs *self) {
    if (pairs_count(self, PAIR_RECEIVED) <= PAIRS_RECEIVED_MAX)
        return;
    pair *oldest = self->each;
    while (oldest->state != PAIR_RECEIVED)
        oldest++;
    pair declined = next_epoch(*oldest, PAIR_ENDED);
    pairs_set(self, declined);
    tell(self->call, declined);
}

// Each change is answered, and so is a sender who is behind. That mends a pair of which one side
// has forgotten the end.
um_status friends_hear(um_call *call) {
    pair old = pair_with(call, um_message_of(call)->from.player);
    pair own = merge(old, um_payload(call));
    int64_t said_epoch = um_int(um_arg(call, "epoch"), 0);
    bool is_new = own.epoch != old.epoch || own.state != old.state;
    // Nothing is kept of a stranger who says no, as one who blocks this player does.
    if (old.epoch == 0 && old.state == PAIR_ENDED && own.state == PAIR_ENDED &&
        own.epoch == said_epoch)
        return UM_OK;
    if (is_new || own.epoch > said_epoch)
        tell(call, own);
    if (!is_new)
        return UM_OK;
    pairs self = pairs_read(call);
    pairs_set(&self, own);
    cap_requests(&self);
    pairs_write(&self);
    if (own.state != old.state)
        put_pair(um_push(call, "friend", 0), own);
    return UM_OK;
}

um_status friends_unheard(um_call *call) {
    const um_message *returned = um_message_of(call);
    if (strcmp(returned->code, CODE_NOT_FOUND) == 0) {
        pairs self = pairs_read(call);
        pairs_forget(&self, returned->from.player);
        pairs_write(&self);
    }
    return UM_OK;
}

// --- The lists

um_status friends_list(um_call *call) {
    pairs self = pairs_read(call);
    size_t ended = pairs_count(&self, PAIR_ENDED); // they come first
    self.each += ended;
    self.count -= ended;
    // The names come first, since the handler runs again once they are there.
    const um_value *stored = um_read(call, PAIRS_DOCUMENT).value, *names[PAIR_BLOCKED + 1];
    for (pair_state state = PAIR_SENT; state <= PAIR_BLOCKED; state++) {
        if (!(names[state] = um_names(call, um_get(stored, pair_lists[state]))))
            return UM_STOP;
    }
    if (pairs_forget_erased(&self))
        return UM_STOP;
    um_writer *out = um_reply(call);
    const pair *next = self.each;
    for (pair_state state = PAIR_SENT; state <= PAIR_BLOCKED; state++) {
        const um_value *list = um_get(stored, pair_lists[state]);
        um_open_array(out, pair_lists[state]);
        for (size_t i = 0; i < um_count(list) && next < self.each + self.count; i++) {
            if (!um_text_equal(um_key_at(list, i), um_text_of(next->player)))
                continue;
            um_open_map(out, NULL);
            um_put_string(out, "uuid", next++->player);
            um_put_value(out, "name", um_at(names[state], i));
            um_close(out);
        }
        um_close(out);
    }
    return UM_OK;
}
