#include "closed_loop.h"

#include "base/clock.h"
#include "base/list.h"
#include "codec/writer.h"
#include "proto/limits.h"
#include "trader.h"

#include <sodium.h>
#include <stdlib.h>
#include <zmq.h>

enum {
    RETRY_PAUSE_US = 20 * 1000,
    // A gateway answers everything by then, so the request was lost with its connection.
    RESEND_AFTER_US = (LIMIT_DEADLINE_MS + 2 * LIMIT_CLOCK_SKEW_MS) * 1000,
    // A request that is still being retried by then counts as failed.
    GIVE_UP_AFTER_US = 30 * 1000 * 1000,
    POLL_MS = 10,
    // So that one busy connection cannot starve the others, or the timers.
    REPLIES_PER_TURN_MAX = 1024,
    // Joining is gradual, since a crowd at once would only fill the gateway's queues.
    SETTING_UP_MAX = 512,
    // A requestId is the run's random prefix, then the player and its request number, all in hex.
    ID_PREFIX_SIZE = 8,
    ID_PLAYER_SIZE = 5,
    ID_NUMBER_SIZE = 8,
    ID_SIZE = ID_PREFIX_SIZE + ID_PLAYER_SIZE + ID_NUMBER_SIZE,
};

_Static_assert(LOAD_PLAYERS_MAX <= 1 << 4 * ID_PLAYER_SIZE, "a player must fit its requestId");

typedef struct {
    list link; // in `awaiting` or `pausing` while it has a request
    trader script;
    client *connection;
    char request_id[ID_SIZE];
    uint32_t request_number;
    int64_t first_sent_us, due_us;
} load_player;

typedef struct {
    const load_plan *plan;
    load_results *results;
    load_player *players;
    client *connections[LOAD_CONNECTIONS_MAX];
    zmq_pollitem_t polled[LOAD_CONNECTIONS_MAX];
    // Every member of a list waits equally long, so each is in order of `due_us`.
    list awaiting, pausing;
    int64_t joined;
    int64_t stop_us; // 0 while the players are being set up
    arena *memory;
    um_writer scratch;
} closed_loop;

static void write_hex(char *out, size_t size, uint32_t number) {
    for (; size > 0; number >>= 4)
        out[--size] = "0123456789abcdef"[number & 15];
}

// --- Sending

static bool transmit(closed_loop *self, load_player *player, int64_t now_us, problem *why) {
    client_request request = trader_request(&player->script, &self->scratch);
    request.client_version = self->plan->client_version;
    request.request_id = (um_text){player->request_id, ID_SIZE};
    player->due_us = now_us + RESEND_AFTER_US;
    list_append(&self->awaiting, &player->link);
    return client_send(player->connection, &request, why);
}

static bool begin_request(closed_loop *self, load_player *player, int64_t now_us, problem *why) {
    write_hex(player->request_id + ID_SIZE - ID_NUMBER_SIZE, ID_NUMBER_SIZE,
              ++player->request_number);
    player->first_sent_us = now_us;
    return transmit(self, player, now_us, why);
}

static bool join_next(closed_loop *self, int64_t now_us, problem *why) {
    return self->joined == self->plan->players ||
           begin_request(self, &self->players[self->joined++], now_us, why);
}

// Pauses the player before it sends the same request again, or else takes it out of the run.
static void note_setback(closed_loop *self, load_player *player, bool is_retryable, um_text code,
                         um_text message, int64_t now_us) {
    load_results *results = self->results;
    if (is_retryable && now_us - player->first_sent_us < GIVE_UP_AFTER_US) {
        if (self->stop_us)
            load_tally_add(&results->retries, code);
        player->due_us = now_us + RETRY_PAUSE_US;
        list_append(&self->pausing, &player->link);
        return;
    }
    if (results->failures.total == 0)
        problem_describe(&results->first_failure, "%.*s (%.*s)", UM_PRINT(message), UM_PRINT(code));
    load_tally_add(&results->failures, code);
    list_remove(&player->link);
}

static load_player *first_due(list *players, int64_t now_us) {
    if (list_is_empty(players))
        return NULL;
    load_player *first = CONTAINER_OF(players->next, load_player, link);
    return first->due_us <= now_us ? first : NULL;
}

static bool run_timers(closed_loop *self, problem *why) {
    int64_t now_us = clock_steady_us();
    load_player *player;
    while ((player = first_due(&self->awaiting, now_us)))
        note_setback(self, player, true, um_text_of("no_reply"),
                     um_text_of("The gateway did not answer"), now_us);
    while ((player = first_due(&self->pausing, now_us))) {
        if (!transmit(self, player, now_us, why))
            return false;
    }
    return true;
}

// --- Receiving

// NULL for a second reply to a request that was sent twice.
static load_player *find_asker(closed_loop *self, const um_value *reply) {
    um_text id = um_string(um_get(reply, "requestId"));
    if (id.size != ID_SIZE)
        return NULL;
    int64_t index = 0;
    for (size_t i = ID_PREFIX_SIZE; i < ID_PREFIX_SIZE + ID_PLAYER_SIZE; i++)
        index = index * 16 + (id.data[i] >= 'a' ? id.data[i] - 'a' + 10 : id.data[i] - '0');
    if (index < 0 || index >= self->plan->players)
        return NULL;
    load_player *player = &self->players[index];
    return player->link.next && memcmp(id.data, player->request_id, ID_SIZE) == 0 ? player : NULL;
}

static bool take_reply(closed_loop *self, const um_value *reply, problem *why) {
    load_player *player = find_asker(self, reply);
    if (!player)
        return true;
    int64_t now_us = clock_steady_us();
    if (!client_is_success(reply)) {
        note_setback(self, player, client_is_retryable(reply), um_string(um_get(reply, "code")),
                     um_string(um_get(reply, "message")), now_us);
        return true;
    }
    list_remove(&player->link);
    trader_advance(&player->script, reply);
    if (!self->stop_us)
        return trader_is_set_up(&player->script) ? join_next(self, now_us, why)
                                                 : begin_request(self, player, now_us, why);
    latencies_add(&self->results->trades, now_us - player->first_sent_us);
    return now_us >= self->stop_us || begin_request(self, player, now_us, why);
}

static bool take_replies(closed_loop *self, client *connection, problem *why) {
    for (int taken = 0; taken < REPLIES_PER_TURN_MAX; taken++) {
        arena_clear(self->memory);
        const um_value *reply = client_receive(connection, self->memory, 0, why);
        if (!reply)
            break;
        if (!take_reply(self, reply, why))
            return false;
    }
    return true;
}

static bool run_until_idle(closed_loop *self, problem *why) {
    while (!list_is_empty(&self->awaiting) || !list_is_empty(&self->pausing)) {
        zmq_poll(self->polled, (int)self->plan->connections, POLL_MS);
        for (int64_t i = 0; i < self->plan->connections; i++) {
            if (self->polled[i].revents && !take_replies(self, self->connections[i], why))
                return false;
        }
        if (!run_timers(self, why))
            return false;
    }
    return true;
}

// --- The whole run

static bool connect_players(closed_loop *self, problem *why) {
    const load_plan *plan = self->plan;
    for (int64_t i = 0; i < plan->connections; i++) {
        self->connections[i] = client_new(plan->host, plan->port, why);
        if (!self->connections[i])
            return false;
        self->polled[i].socket = client_socket(self->connections[i]);
        self->polled[i].events = ZMQ_POLLIN;
    }
    uint32_t prefix = randombytes_random();
    for (int64_t i = 0; i < plan->players; i++) {
        load_player *player = &self->players[i];
        player->connection = self->connections[i % plan->connections];
        write_hex(player->request_id, ID_PREFIX_SIZE, prefix);
        write_hex(player->request_id + ID_PREFIX_SIZE, ID_PLAYER_SIZE, (uint32_t)i);
    }
    return true;
}

static bool set_up(closed_loop *self, problem *why) {
    for (int i = 0; i < SETTING_UP_MAX; i++) {
        if (!join_next(self, clock_steady_us(), why))
            return false;
    }
    return run_until_idle(self, why) &&
           (self->results->failures.total == 0 ||
            problem_set(why, "cannot set the players up: %s", self->results->first_failure.text));
}

// The time includes the wait for the last replies, so that a stall at the end is not hidden.
static bool measure(closed_loop *self, problem *why) {
    int64_t started_us = clock_steady_us();
    self->stop_us = started_us + self->plan->seconds * 1000000;
    for (int64_t i = 0; i < self->plan->players; i++) {
        if (!begin_request(self, &self->players[i], clock_steady_us(), why))
            return false;
    }
    bool is_finished = run_until_idle(self, why);
    self->results->elapsed_us = clock_steady_us() - started_us;
    return is_finished;
}

bool closed_loop_run(const load_plan *plan, load_results *results, problem *why) {
    ENSURE(plan->connections > 0 && plan->connections <= LOAD_CONNECTIONS_MAX);
    *results = (load_results){.players = plan->players, .connections = plan->connections};
    closed_loop self = {.plan = plan, .results = results, .memory = arena_new()};
    self.players = memory_new(plan->players, sizeof *self.players);
    list_init(&self.awaiting);
    list_init(&self.pausing);

    bool has_run = connect_players(&self, why) && set_up(&self, why) && measure(&self, why);

    for (int64_t i = 0; i < plan->players; i++)
        trader_fini(&self.players[i].script);
    for (int64_t i = 0; i < plan->connections; i++)
        client_destroy(&self.connections[i]);
    free(self.players);
    arena_destroy(&self.memory);
    writer_fini(&self.scratch);
    return has_run;
}
