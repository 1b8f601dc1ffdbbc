#include "crowd.h"

#include "base/clock.h"
#include "base/request_id.h"
#include "codec/decode.h"
#include "proto/handlers.h"
#include "proto/limits.h"
#include "umpire/codes.h"

#include <sodium.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    // A gateway answers everything by then, so the request or its reply was lost.
    OVERDUE_AFTER_US = (LIMIT_DEADLINE_MS + 2 * LIMIT_CLOCK_SKEW_MS) * 1000,
    FIRST_PAUSE_US = 20 * 1000,
    PAUSE_DOUBLINGS_MAX = 4,
    // A resend follows after fewer requests than this, well within the receipts that are kept.
    RESEND_DELAY_MAX = 8,
};

struct crowd_resend {
    crowd_request request;
    uint64_t reply_fingerprint, delay;
};

// A requestId starts with the run's random prefix and then the player's index. So a reply finds its
// player without a table.
enum { ID_PLAYER_BITS = 20 };

_Static_assert(LOAD_PLAYERS_MAX <= 1 << ID_PLAYER_BITS, "a player must fit its requestId");

// A player is new and has no other client, so its stamps need only rise.
static request_id_text id_of(const crowd *self, const crowd_player *player) {
    uint32_t number = player->request.number;
    return request_id_format((uint64_t)self->id_prefix << ID_PLAYER_BITS | player->actor.index,
                             number, self->first_stamp_us + number);
}

// Logins take the first line, so that every other can show a token in its handshake.
static size_t line_of(const crowd *self, const crowd_player *player) {
    return player->task == TASK_LOGIN ? 0 : player->actor.index % (size_t)self->plan->connections;
}

static void record(crowd *self, const crowd_player *player, report_kind kind, um_text code,
                   um_text message, int64_t now_us) {
    um_problem named;
    if (kind == REPORT_FAILED && player->actor.uuid[0]) {
        um_problem_describe(&named, "player %s: %.*s", player->actor.uuid, UM_PRINT(message));
        message = um_text_of(named.text);
    }
    if (self->phase == CROWD_MEASURES)
        report_record(self->results,
                      &(report_outcome){kind, player->request.handler_id, NULL, code, message,
                                        now_us - self->began_us, now_us - player->intended_us});
    else if (self->phase == CROWD_SETS_UP && kind == REPORT_FAILED && !self->set_up_failure.text[0])
        um_problem_describe(&self->set_up_failure, "%.*s (%.*s)", UM_PRINT(message),
                            UM_PRINT(code));
}

// --- Sending

static void pause_player(crowd *self, crowd_player *player, int64_t now_us) {
    uint32_t doublings = player->attempts++;
    uint32_t pause_us = (uint32_t)FIRST_PAUSE_US
                        << (doublings < PAUSE_DOUBLINGS_MAX ? doublings : PAUSE_DOUBLINGS_MAX);
    list_remove(&player->link);
    // At random, so that players who were refused together do not come back together.
    um_load_player dice = {.random = player->actor.random ^ (uint64_t)now_us};
    alarms_add(&self->pausing, now_us + pause_us - (int64_t)um_load_random(&dice, pause_us / 2),
               player->actor.index);
}

static void transmit(crowd *self, crowd_player *player, int64_t now_us) {
    request_id_text id = id_of(self, player);
    client_request request = {player->request.handler_id,
                              self->client_version,
                              player->token,
                              {id.data, id.size},
                              um_buffer_text(&player->request.payload)};
    size_t line = line_of(self, player);
    player->awaits_line = !self->line_is_open[line];
    player->overdue_us = now_us + OVERDUE_AFTER_US;
    if (player->awaits_line || self->transport->send(self->transport, line, &request))
        list_append(&self->awaiting, &player->link);
    else
        pause_player(self, player, now_us);
}

static void start(crowd *self, crowd_player *player, crowd_task task, int64_t intended_us,
                  int64_t now_us) {
    player->task = task;
    player->attempts = 0;
    player->intended_us = intended_us;
    player->started_us = now_us;
    self->in_flight++;
    transmit(self, player, now_us);
}

static um_writer *begin_payload(crowd *self) {
    writer_clear(&self->writer);
    um_open_map(&self->writer, NULL);
    return &self->writer;
}

static void end_payload(crowd *self, crowd_player *player, int64_t handler_id, bool has_new_id) {
    um_text payload = writer_finish(&self->writer);
    player->request_count += has_new_id;
    player->request.handler_id = handler_id;
    player->request.number = player->request_count;
    um_buffer_clear(&player->request.payload);
    um_buffer_append(&player->request.payload, payload.data, payload.size);
}

static void start_look(crowd *self, crowd_player *player, int64_t intended_us, int64_t now_us) {
    const um_load_ledger *ledger = player->actor.role->ledger;
    begin_payload(self);
    end_payload(self, player, ledger ? ledger->state_handler_id : HANDLER_PING, true);
    start(self, player, TASK_LOOK, intended_us, now_us);
}

void crowd_start_look(crowd *self, int64_t intended_us, int64_t now_us) {
    start_look(self, &self->players[alarms_take(&self->resting)], intended_us, now_us);
}

bool crowd_start_next(crowd *self, int64_t intended_us, int64_t now_us) {
    crowd_player *player = UM_CONTAINER_OF(self->ready.next, crowd_player, link);
    list_remove(&player->link);
    um_load_turn turn = {&player->actor, now_us, self->memory, .payload = begin_payload(self)};
    if (self->logs_in && player->token.size == 0) {
        if (self->plan->operator_key)
            um_put_string(turn.payload, "operatorKey", self->plan->operator_key);
        end_payload(self, player, HANDLER_GUEST_LOGIN, true);
        start(self, player, TASK_LOGIN, intended_us, now_us);
        return true;
    }
    bool is_verifying = self->phase == CROWD_VERIFIES;
    turn.is_closing = is_verifying;
    um_arena_clear(self->memory);
    const um_scenario *role = player->actor.role;
    bool may_move = !is_verifying || (!player->has_stopped && role->has_closing_move &&
                                      role->has_closing_move(&player->actor));
    int64_t handler_id = may_move ? role->next(&turn) : UM_LOAD_RESTS;
    if (handler_id != UM_LOAD_RESTS) {
        end_payload(self, player, handler_id, !turn.reuses_request_id);
        start(self, player, TASK_MOVE, intended_us, now_us);
    } else if (is_verifying) {
        start_look(self, player, intended_us, now_us);
    } else {
        alarms_add(&self->resting, turn.rest_until_us, player->actor.index);
    }
    return player->task != TASK_NONE;
}

// --- Resends

// It draws on no player's random numbers, so that a seed plays the same with resends and without.
static void maybe_keep_resend(crowd *self, crowd_player *player, const um_value *reply) {
    if (self->plan->resend_percent == 0 || player->resend || self->phase != CROWD_MEASURES)
        return;
    const um_load_handler *handler = scenarios_handler(player->request.handler_id);
    um_load_player dice = {.random = ~player->actor.random ^ player->request.number};
    if (!handler || !handler->is_change ||
        (int64_t)um_load_random(&dice, 100) >= self->plan->resend_percent)
        return;
    player->resend = um_memory_new(1, sizeof *player->resend);
    *player->resend = (struct crowd_resend){player->request, decode_fingerprint(reply),
                                            um_load_random(&dice, RESEND_DELAY_MAX)};
    player->request.payload = (um_buffer){0};
}

static bool start_resend_if_due(crowd *self, crowd_player *player, int64_t now_us) {
    if (!player->resend || self->phase != CROWD_MEASURES || player->resend->delay-- > 0)
        return false;
    um_buffer_fini(&player->request.payload);
    player->request = player->resend->request;
    player->resend->request = (crowd_request){0};
    start(self, player, TASK_RESEND, now_us, now_us);
    return true;
}

static um_load_verdict take_resend(crowd *self, crowd_player *player, um_load_answer *answer) {
    bool is_same = decode_fingerprint(answer->reply) == player->resend->reply_fingerprint ||
                   um_get(answer->reply, FIELD_REPLY_NOT_KEPT);
    free(player->resend);
    player->resend = NULL;
    self->resend_count++;
    return is_same ? UM_LOAD_AS_PLANNED
                   : um_load_fault(answer, "reply_changed",
                                   "A request that was sent again got another reply");
}

// --- The end of a request

static bool has_work(const crowd *self, const crowd_player *player) {
    const um_scenario *role = player->actor.role;
    if (self->phase == CROWD_VERIFIES)
        return !player->is_verified;
    if (self->phase == CROWD_MEASURES || player->has_stopped)
        return !player->has_stopped;
    return (self->logs_in && player->token.size == 0) ||
           (role->is_setting_up && role->is_setting_up(&player->actor));
}

static void finish(crowd *self, crowd_player *player, bool stops, int64_t now_us) {
    list_remove(&player->link);
    player->task = TASK_NONE;
    self->in_flight--;
    self->playing -= stops && !player->has_stopped;
    player->has_stopped |= stops;
    if (!has_work(self, player) || start_resend_if_due(self, player, now_us))
        return;
    // Players take turns while they are measured. Otherwise each is seen through.
    if (self->phase == CROWD_MEASURES)
        list_append(&self->ready, &player->link);
    else
        list_prepend(&self->ready, &player->link);
}

// Nobody knows whether the request took effect, so the player cannot be verified.
static void give_up(crowd *self, crowd_player *player, um_text code, um_text message,
                    int64_t now_us) {
    record(self, player, REPORT_FAILED, code, message, now_us);
    um_load_differs(&player->actor, "a request was never answered (%.*s)", UM_PRINT(code));
    player->is_verified = true;
    finish(self, player, true, now_us);
}

static void give_up_waiting(crowd *self, crowd_player *player, int64_t now_us) {
    bool has_line = self->line_is_open[line_of(self, player)];
    give_up(self, player, um_text_of("no_reply"),
            um_text_of(has_line ? "No final reply came" : self->line_trouble.text), now_us);
}

static bool is_out_of_patience(const crowd *self, const crowd_player *player, int64_t now_us) {
    return now_us - player->started_us >= self->plan->patience_seconds * UM_LOAD_SECOND_US;
}

static void take_identity(crowd *self, crowd_player *player, const um_value *fields,
                          bool keeps_token) {
    snprintf(player->actor.uuid, sizeof player->actor.uuid, "%.*s",
             UM_PRINT(um_string(um_get(fields, "uuid"))));
    if (keeps_token)
        player->token = um_arena_copy(self->run_memory, um_string(um_get(fields, "token")));
}

static um_load_verdict take_login(crowd *self, crowd_player *player, um_load_answer *answer) {
    if (!answer->is_success)
        return UM_LOAD_FAILED;
    take_identity(self, player, answer->reply, true);
    if (player->token.size == 0)
        return um_load_fault(answer, "bad_reply", "guestLogin gave no token");
    size_t index = player->actor.index;
    if (index > 0 && index < (size_t)self->plan->connections)
        self->transport->open(self->transport, index, player->token);
    return UM_LOAD_AS_PLANNED;
}

static um_load_verdict judge(crowd *self, crowd_player *player, um_load_answer *answer) {
    if (player->task == TASK_LOGIN)
        return take_login(self, player, answer);
    if (player->task == TASK_RESEND)
        return take_resend(self, player, answer);
    if (answer->is_success && player->actor.role->ledger)
        player->actor.role->ledger->enter(answer);
    if (player->task == TASK_MOVE)
        return player->actor.role->take(answer);
    player->is_verified = self->phase == CROWD_VERIFIES;
    return answer->is_success ? UM_LOAD_AS_PLANNED : UM_LOAD_FAILED;
}

static void take_answer(crowd *self, crowd_player *player, um_load_answer *answer) {
    um_load_verdict outcome = judge(self, player, answer);
    report_kind kind = answer->is_success ? REPORT_SUCCEEDED : REPORT_REFUSED;
    if (outcome != UM_LOAD_AS_PLANNED)
        kind = REPORT_FAILED;
    if (kind == REPORT_FAILED || player->task != TASK_RESEND)
        record(self, player, kind, answer->code, answer->message, answer->now_us);
    if (kind == REPORT_FAILED && self->phase == CROWD_VERIFIES)
        um_load_differs(&player->actor, "checking it failed: %.*s (%.*s)",
                        UM_PRINT(answer->message), UM_PRINT(answer->code));
    if (kind == REPORT_SUCCEEDED && player->task == TASK_MOVE)
        maybe_keep_resend(self, player, answer->reply);
    self->progress_us = answer->now_us;
    finish(self, player, outcome == UM_LOAD_FAILED, answer->now_us);
}

// --- What the transport tells

// NULL for a second reply to a request that was sent twice.
static crowd_player *find_asker(crowd *self, const um_value *reply) {
    um_text id = um_string(um_get(reply, "requestId"));
    stamped_id stamped;
    if (!request_id_parse(id, &stamped))
        return NULL;
    int64_t index = (int64_t)(stamped.line % (1 << ID_PLAYER_BITS));
    if (index >= self->plan->players)
        return NULL;
    crowd_player *player = &self->players[index];
    request_id_text expected = id_of(self, player);
    bool is_awaited = player->task != TASK_NONE && player->link.next;
    return is_awaited && um_text_equal(id, (um_text){expected.data, expected.size}) &&
                   um_int(um_get(reply, "handlerId"), -1) == player->request.handler_id
               ? player
               : NULL;
}

static void on_reply(void *context, const um_value *reply) {
    crowd *self = context;
    crowd_player *player = find_asker(self, reply);
    if (!player)
        return;
    um_problem detail;
    um_load_answer answer = {.actor = &player->actor,
                             .handler_id = player->request.handler_id,
                             .sent_us = player->started_us,
                             .now_us = clock_steady_us(),
                             .reply = reply,
                             .is_success = client_is_success(reply),
                             .detail = &detail};
    if (!answer.is_success) {
        const um_value *code = um_get(reply, "code");
        answer.code = code ? um_string(code) : um_text_of("refused");
        answer.message = um_string(um_get(reply, "message"));
    }
    if (answer.is_success || !code_is_retryable(answer.code)) {
        um_arena_clear(self->memory);
        answer.payload = decode_own(self->memory, um_buffer_text(&player->request.payload));
        take_answer(self, player, &answer);
    } else if (is_out_of_patience(self, player, answer.now_us)) {
        give_up(self, player, answer.code, answer.message, answer.now_us);
    } else {
        record(self, player, REPORT_RETRIED, answer.code, answer.message, answer.now_us);
        pause_player(self, player, answer.now_us);
    }
}

static void on_open(void *context, size_t line, const um_value *greeting) {
    crowd *self = context;
    int64_t now_us = clock_steady_us();
    self->open_lines += !self->line_is_open[line];
    self->line_is_open[line] = self->has_connected = true;
    if (self->phase == CROWD_SETS_UP)
        self->progress_us = now_us;
    // A script may log in as somebody else, so its requests name their player.
    if (!self->logs_in && !self->players[line].actor.uuid[0])
        take_identity(self, &self->players[line], greeting, self->plan->plays_script);
    LIST_EACH (link, &self->awaiting) {
        crowd_player *player = UM_CONTAINER_OF(link, crowd_player, link);
        if (player->awaits_line && line_of(self, player) == line)
            transmit(self, player, now_us);
    }
}

static void on_lost(void *context, size_t line, const char *reason) {
    crowd *self = context;
    um_problem_describe(&self->line_trouble, "%s", reason);
    if (!self->line_is_open[line])
        return;
    self->line_is_open[line] = false;
    self->open_lines--;
    int64_t now_us = clock_steady_us();
    LIST_EACH (link, &self->awaiting) {
        crowd_player *player = UM_CONTAINER_OF(link, crowd_player, link);
        if (player->awaits_line || line_of(self, player) != line)
            continue;
        player->awaits_line = true;
        record(self, player, REPORT_RETRIED, um_text_of("connection_lost"), um_text_of(reason),
               now_us);
    }
}

// --- Time

void crowd_run_timers(crowd *self, int64_t now_us) {
    while (alarms_soonest_us(&self->resting) <= now_us)
        list_append(&self->ready, &self->players[alarms_take(&self->resting)].link);
    while (alarms_soonest_us(&self->pausing) <= now_us)
        transmit(self, &self->players[alarms_take(&self->pausing)], now_us);
    while (!list_is_empty(&self->awaiting)) {
        crowd_player *player = UM_CONTAINER_OF(self->awaiting.next, crowd_player, link);
        if (player->overdue_us > now_us)
            break;
        if (is_out_of_patience(self, player, now_us)) {
            give_up_waiting(self, player, now_us);
            continue;
        }
        if (!player->awaits_line)
            record(self, player, REPORT_RETRIED, um_text_of("no_reply"), um_text_of(""), now_us);
        transmit(self, player, now_us);
    }
}

int64_t crowd_next_timer_us(const crowd *self) {
    int64_t rest_us = alarms_soonest_us(&self->resting);
    int64_t pause_us = alarms_soonest_us(&self->pausing);
    return rest_us < pause_us ? rest_us : pause_us;
}

void crowd_abandon(crowd *self, int64_t now_us) {
    self->pausing.count = 0;
    for (int64_t i = 0; i < self->plan->players; i++) {
        if (self->players[i].task != TASK_NONE)
            give_up_waiting(self, &self->players[i], now_us);
    }
}

// --- The whole crowd

void crowd_enter(crowd *self, crowd_phase phase) {
    UM_ENSURE(self->in_flight == 0);
    self->phase = phase;
    self->progress_us = clock_steady_us();
    self->resting.count = 0;
    for (int64_t i = 0; i < self->plan->players; i++) {
        list_remove(&self->players[i].link);
        if (has_work(self, &self->players[i]))
            list_append(&self->ready, &self->players[i].link);
    }
}

bool crowd_init(crowd *self, const load_plan *plan, report *results, um_problem *why) {
    *self = (crowd){
        .plan = plan,
        .results = results,
        .players = um_memory_new(plan->players, sizeof *self->players),
        .playing = plan->players,
        .logs_in = !plan->connections_have_guests || plan->connections < plan->players ||
                   plan->operator_key,
        .line_is_open = um_memory_new(plan->connections, sizeof *self->line_is_open),
        .line_trouble = {"there was no answer"},
        .id_prefix = randombytes_random(),
        .first_stamp_us = clock_wall_ms() * 1000,
        .client_version = um_text_of(plan->client_version),
        .run_memory = um_arena_new(),
        .memory = um_arena_new(),
    };
    list_init(&self->ready);
    list_init(&self->awaiting);
    alarms_init(&self->resting, plan->players);
    alarms_init(&self->pausing, plan->players);
    um_load_player dice = {.random = (uint64_t)plan->seed};
    for (int64_t i = 0; i < plan->players; i++) {
        size_t part = (size_t)i % plan->roles.count;
        const um_scenario *role = plan->roles.each[part];
        self->shared[part].memory = self->run_memory;
        self->players[i].actor =
            (um_load_player){.role = role,
                             .state = um_memory_new(1, role->state_size),
                             .ledger = role->ledger ? um_memory_new(1, role->ledger->size) : NULL,
                             .shared = &self->shared[part],
                             .index = i,
                             .random = um_load_random(&dice, UINT64_MAX)};
    }
    load_route route = {plan->host,
                        (int)plan->port,
                        plan->connections,
                        {self, on_open, on_lost, on_reply},
                        plan->keys};
    self->transport = plan->make_transport(&route, why);
    for (int64_t i = 0; self->transport && i < (self->logs_in ? 1 : plan->connections); i++)
        self->transport->open(self->transport, i, (um_text){0});
    return self->transport != NULL;
}

void crowd_fini(crowd *self) {
    if (self->transport)
        self->transport->destroy(self->transport);
    for (int64_t i = 0; i < self->plan->players; i++) {
        crowd_player *player = &self->players[i];
        if (player->actor.role->release)
            player->actor.role->release(&player->actor);
        if (player->resend)
            um_buffer_fini(&player->resend->request.payload);
        if (player->actor.ledger)
            player->actor.role->ledger->release(&player->actor);
        free(player->actor.ledger);
        free(player->actor.difference);
        um_buffer_fini(&player->request.payload);
        free(player->resend);
        free(player->actor.state);
    }
    free(self->players);
    free(self->line_is_open);
    alarms_fini(&self->resting);
    alarms_fini(&self->pausing);
    um_arena_destroy(&self->run_memory);
    um_arena_destroy(&self->memory);
    writer_fini(&self->writer);
}
