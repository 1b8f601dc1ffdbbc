#include "support/stragglers.h"

#include "base/request_id.h"
#include "codec/decode.h"
#include "codec/writer.h"
#include "support/post.h"
#include "umpire/base.h"

#include <inttypes.h>
#include <stdio.h>

enum { LEDGER_CHANGES_LEAST = 1000 };
enum { WAYS = 4 }; // over ZeroMQ or HTTP, with either kind of id
enum { GATEWAYS = 2, BACK_OFF_MS = 50, POLL_MS = 1, TEXT_BYTES = 1024 };

typedef struct straggler straggler;

// Changes come in pairs, of which the second undoes what would make the first fail. The change that
// is left behind is a first one, and so it would succeed if it were made again after any pair.
typedef struct {
    const char *name;
    int handler_ids[2];
    const char *payloads[2]; // NULL sells the latest tower
    const char *outcome;     // the field of a reply that a second run would change
    bool (*is_right)(const straggler *self, const um_value *reply);
    bool leaves_a_grant; // through the console, and not a change of its own
} pastime;

struct straggler {
    const pastime *pastime;
    gamer *player;
    bool is_over_http;
    uint64_t line; // for ids as Umpire's own clients make them, or 0 for plain ones
    request_id_text id, left_id;
    int64_t changes, grants; // answered so far
    int64_t stop_at, due_ms, stamp_us;
    bool is_waiting, is_wrong;
    post post;
    int64_t left_change;    // the number of the one in the frozen gateway
    uint64_t first_outcome; // of its retry
};

struct stragglers {
    cluster *owner;
    const char *console_key;
    client *gateways[GATEWAYS];
    size_t frozen, count;
    straggler *players;
    int64_t answered;
};

// --- The books. Each is asked about the reply to change number `changes`, counting from 0.

static int64_t pairs_begun(const straggler *self) {
    return self->changes / 2 + 1;
}

static bool has(const um_value *map, const char *key, int64_t amount) {
    return um_int(um_get(map, key), 0) == amount;
}

static bool is_shopping_right(const straggler *self, const um_value *reply) {
    return has(um_get(reply, "balances"), "coins",
               START_COINS + self->grants - POTION_PRICE * pairs_begun(self)) &&
           has(um_get(reply, "items"), "potion", self->changes % 2 == 0);
}

static bool is_trade_right(const straggler *self, const um_value *reply) {
    if (self->changes % 2 == 1)
        return has(reply, "gold", START_GOLD);
    return has(reply, "gold", START_GOLD - TOWER_PRICE) && has(reply, "towerId", pairs_begun(self));
}

static bool is_mark_right(const straggler *self, const um_value *reply) {
    return rivals_marks_shown(reply) == (self->changes + 1) % MARKS;
}

static bool is_tally_right(const straggler *self, const um_value *reply) {
    return has(reply, "total", self->changes + 1) && has(reply, "gems", self->changes + 1);
}

static bool is_race_right(const straggler *self, const um_value *reply) {
    (void)self;
    return um_count(um_get(reply, "rounds")) == 20;
}

#define SHOPPING                                              \
    {HANDLER_BUY_ITEM, HANDLER_USE_ITEM}, {                   \
        "{\"offerId\":\"potion\"}", "{\"itemId\":\"potion\"}" \
    }
#define TWICE(handler_id, payload) \
    {handler_id, handler_id}, {    \
        payload, payload           \
    }

// clang-format off
static const pastime pastimes[] = {
    {"purchase", SHOPPING, "balances", is_shopping_right, false},
    {"tower", {HANDLER_PURCHASE_TOWER, HANDLER_SELL_TOWER}, {"{\"type\":1,\"x\":0,\"y\":0}", NULL},
     "towerId", is_trade_right, false},
    {"mark", TWICE(HANDLER_MARK_CELL, "{\"x\":0,\"y\":0}"), "cells", is_mark_right, false},
    {"hosted change", TWICE(HANDLER_ADD_TO_TALLY, "{}"), "total", is_tally_right, false},
    {"race", TWICE(HANDLER_RACE, "{\"names\":\"a,b,c\",\"rounds\":20}"), "rounds", is_race_right, false},
    {"console's grant", SHOPPING, "result", is_shopping_right, true},
};
// clang-format on

// The test fails only when all have been heard, to show how far a fault reaches.
static void complain(straggler *self, const char *what, const um_value *reply) {
    um_buffer json = {0};
    um_json_print(&json, reply);
    print_error("a %s left over %s as '%s'"
                ": after %" PRId64 " changes, %s: %.300s\n",
                self->pastime->name, self->is_over_http ? "HTTP" : "ZeroMQ", self->left_id.data,
                self->changes, what, um_buffer_string(&json));
    um_buffer_fini(&json);
    self->is_wrong = true;
}

// --- Sending

// A change keeps its id until it is answered.
static void name_next_change(const stragglers *self, straggler *each) {
    if (each->id.size > 0)
        return;
    int64_t now_us = clock_wall_ms() * 1000;
    each->stamp_us = now_us > each->stamp_us ? now_us : each->stamp_us + 1;
    if (each->line)
        each->id = request_id_format(each->line, (uint64_t)each->changes, each->stamp_us);
    else
        each->id.size = (size_t)snprintf(each->id.data, sizeof each->id.data, "%td %" PRId64,
                                         each - self->players, each->changes);
}

static void print_request(const straggler *self, const request_id_text *id, int64_t change,
                          char json[TEXT_BYTES]) {
    char sale[TEXT_BYTES / 8];
    snprintf(sale, sizeof sale, "{\"towerId\":%" PRId64 "}", pairs_begun(self));
    const char *payload = self->pastime->payloads[change % 2];
    snprintf(json, TEXT_BYTES,
             "{\"handlerId\":%d,\"clientVersion\":\"%s\",\"token\":\"%s\","
             "\"requestId\":\"%s\",\"payload\":%s}",
             self->pastime->handler_ids[change % 2], self->player->client_version,
             self->player->token, id->data, payload ? payload : sale);
}

static void send_over_zeromq(stragglers *self, const straggler *each, size_t gateway,
                             const request_id_text *id, int64_t change) {
    char json[TEXT_BYTES];
    print_request(each, id, change, json);
    um_problem why;
    um_arena *memory = um_arena_new();
    um_writer frame = {0};
    um_put_value(&frame, NULL, um_json_parse(memory, um_text_of(json), &why));
    bool is_sent = client_send_frame(self->gateways[gateway], writer_finish(&frame), &why);
    writer_fini(&frame);
    um_arena_destroy(&memory);
    if (!is_sent)
        fail_msg("%s", why.text);
}

static void leave_behind(stragglers *self, straggler *each) {
    int port = self->owner->gateways[self->frozen].http_port;
    char json[TEXT_BYTES];
    name_next_change(self, each);
    each->left_id = each->id;
    each->left_change = each->changes;
    if (each->pastime->leaves_a_grant) {
        rivals_post_grant(&each->post, port, self->console_key, each->player, 1, each->left_change);
    } else if (each->is_over_http) {
        print_request(each, &each->left_id, each->left_change, json);
        post_send(&each->post, port, "/api/event", each->player->token, json);
    } else {
        send_over_zeromq(self, each, self->frozen, &each->left_id, each->left_change);
    }
    assert_int_equal(each->post.is_open, each->is_over_http);
}

// --- Playing through the gateway that is awake

static uint64_t outcome_of(const straggler *self, const um_value *reply) {
    return decode_fingerprint(um_get(reply, self->pastime->outcome));
}

static straggler *sender_of(const stragglers *self, const um_value *reply) {
    for (straggler *each = self->players; each < self->players + self->count; each++) {
        if (um_is(um_get(reply, "player"), each->player->uuid))
            return each;
    }
    fail_msg("a reply is for no straggler");
    return NULL;
}

static void take_reply(stragglers *self, const um_value *reply) {
    straggler *each = sender_of(self, reply);
    assert_true(each->is_waiting && um_is(um_get(reply, "requestId"), each->id.data));
    each->is_waiting = false;
    if (client_is_retryable(reply)) {
        each->due_ms = clock_steady_ms() + BACK_OFF_MS;
        return;
    }
    if (!client_is_success(reply) || !each->pastime->is_right(each, reply))
        complain(each, "the next reply disagrees with the books", reply);
    if (each->changes == each->left_change && !each->pastime->leaves_a_grant)
        each->first_outcome = outcome_of(each, reply);
    each->changes++;
    each->id.size = 0;
    self->answered++;
}

// Each makes at least so many more changes, for at least so long, and ends with a whole pair.
static void play(stragglers *self, int64_t changes, int64_t ms) {
    size_t awake = 1 - self->frozen;
    int64_t until_ms = clock_steady_ms() + ms, heard_ms = clock_steady_ms();
    for (size_t i = 0; i < self->count; i++)
        self->players[i].stop_at = self->players[i].changes + changes;
    for (size_t playing = self->count; playing > 0;) {
        int64_t now_ms = clock_steady_ms(), answered = self->answered;
        playing = 0;
        for (straggler *each = self->players; each < self->players + self->count; each++) {
            bool may_stop = each->changes >= each->stop_at && each->changes % 2 == 0 &&
                            now_ms >= until_ms && each->due_ms == 0;
            if (!each->is_waiting && (each->is_wrong || may_stop))
                continue;
            playing++;
            if (!each->is_waiting && now_ms >= each->due_ms) {
                name_next_change(self, each);
                send_over_zeromq(self, each, awake, &each->id, each->changes);
                each->is_waiting = true;
                each->due_ms = 0;
            }
        }
        um_arena *memory = um_arena_new();
        um_problem why;
        const um_value *reply = client_receive(self->gateways[awake], memory, POLL_MS, &why);
        for (; reply; reply = client_receive(self->gateways[awake], memory, 0, &why))
            take_reply(self, reply);
        um_arena_destroy(&memory);
        if (self->answered > answered)
            heard_ms = now_ms;
        else if (now_ms > heard_ms + WAIT_PATIENCE_MS)
            fail_msg("gateway %zu does not serve while the other is frozen", awake);
    }
}

void stragglers_leave_and_play_on(stragglers *self, size_t frozen_gateway, int64_t ms) {
    self->frozen = frozen_gateway;
    for (size_t i = 0; i < self->count; i++)
        leave_behind(self, &self->players[i]);
    for (straggler *each = self->players; each < self->players + self->count; each++) {
        if (!each->pastime->leaves_a_grant)
            continue;
        each->first_outcome = outcome_of(each, rivals_grant(each->player, 1 - self->frozen,
                                                            self->console_key, 1, each->changes));
        each->grants++;
    }
    play(self, 2 + STRAGGLERS_CHANGES_LEAST, ms);
}

// --- After the thaw

// It may be refused in any way. But whoever is told that it succeeded is told what happened.
static void check_late_reply(straggler *self, const um_value *reply) {
    if (client_is_success(reply) && outcome_of(self, reply) != self->first_outcome)
        complain(self, "its late reply differs from the first", reply);
}

// Replies come in any order, so this may be another player's.
static void take_late_reply(stragglers *self, size_t gateway, um_arena *memory) {
    um_problem why;
    const um_value *reply = client_receive(self->gateways[gateway], memory, WAIT_PATIENCE_MS, &why);
    if (!reply)
        fail_msg("a late copy has no reply: %s", why.text);
    check_late_reply(sender_of(self, reply), reply);
}

// A gateway that never stalled sees nothing late in the copy. Our own ids must stop it all the
// same, and so must the ledger.
static bool is_safe_to_send_afresh(const straggler *self) {
    bool is_purchase =
        self->pastime->handler_ids[0] == HANDLER_BUY_ITEM && !self->pastime->leaves_a_grant;
    return self->line || (is_purchase && self->changes - self->left_change <= LEDGER_CHANGES_LEAST);
}

void stragglers_settle(stragglers *self) {
    um_arena *memory = self->owner->memory;
    straggler *end = self->players + self->count;
    for (straggler *each = self->players; each < end; each++) {
        const um_value *reply = NULL;
        if (each->is_over_http) {
            wait_until((reply = post_take_reply(&each->post, memory)) || !each->post.is_open);
            check_late_reply(each, reply);
        } else {
            take_late_reply(self, self->frozen, memory);
        }
    }
    for (straggler *each = self->players; each < end; each++) {
        if (!is_safe_to_send_afresh(each))
            continue;
        send_over_zeromq(self, each, 1 - self->frozen, &each->left_id, each->left_change);
        take_late_reply(self, 1 - self->frozen, memory);
    }
    play(self, 2, 0);
    size_t wrong = 0;
    for (size_t i = 0; i < self->count; i++)
        wrong += self->players[i].is_wrong;
    if (wrong > 0)
        fail_msg("%zu of %zu changes that lay in a frozen gateway went wrong", wrong, self->count);
}

// --- Starting

stragglers *stragglers_start(cluster *owner, const char *console_key) {
    stragglers *self = um_arena_alloc(owner->memory, 1, sizeof *self);
    *self = (stragglers){.owner = owner, .console_key = console_key};
    self->players =
        um_arena_alloc(owner->memory, WAYS * UM_COUNT_OF(pastimes), sizeof *self->players);
    for (size_t i = 0; i < GATEWAYS; i++)
        self->gateways[i] = cluster_connect(owner, i);
    for (const pastime *kind = pastimes; kind < pastimes + UM_COUNT_OF(pastimes); kind++) {
        for (int way = 0; way < (kind->leaves_a_grant ? 1 : WAYS); way++, self->count++)
            self->players[self->count] =
                (straggler){.pastime = kind,
                            .player = rivals_new_player(owner, console_key),
                            .is_over_http = way % 2 == 0,
                            .line = way < WAYS / 2 ? 0 : self->count};
    }
    return self;
}

int64_t stragglers_count(const stragglers *self) {
    return self->answered;
}
