// Checks a client's message, then answers it or hands it to the dispatcher.
#include "gateway.h"

#include "base/dev.h"
#include "base/routing.h"
#include "codec/decode.h"
#include "proto/handlers.h"
#include "proto/limits.h"
#include "proto/wire.h"
#include "umpire/codes.h"

#include <inttypes.h>
#include <stdio.h>

enum { RATE_BURST_SECONDS = 2 };

// A message on its way through the checks. A check that fails leaves its refusal in `outcome`.
typedef struct {
    gateway *gateway;
    gateway_peer *peer;
    const um_value *message, *payload;
    bool is_own;                // made by the gateway, or with a key, and not by a player
    bool is_status;             // an operator's question, which is not counted
    const handler_alias *alias; // what the pack makes of the message's id, or NULL
    gateway_request draft;
    token_claims claims;
    verdict lapse; // why the token, or the connection, no longer names a player
    verdict outcome;
    um_problem why;
} admission;

static bool refuse(admission *self, const char *code, const char *format, ...) UM_PRINTF(3, 4);

static bool refuse(admission *self, const char *code, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    um_problem_vdescribe(&self->why, format, arguments);
    va_end(arguments);
    self->outcome = verdict_failure(code, self->why.text);
    return false;
}

// The dispatcher has said why.
static bool refuse_as_busy(admission *self) {
    self->outcome = verdict_failure(CODE_BUSY, self->why.text);
    return false;
}

// Unity writes an unset string as "", and Lua an empty table as []. Both count as absent.
static const um_value *text_if_set(const um_value *value) {
    return um_is(value, "") ? NULL : value;
}

static const um_value *payload_if_set(const um_value *value) {
    return um_type_of(value) == UM_ARRAY && um_count(value) == 0 ? NULL : value;
}

static bool is_request_id(const um_value *id) {
    um_problem why;
    return um_is_int(id) || decode_wide_int(id) ||
           (um_type_of(id) == UM_STRING && decode_check_plain(id, &why) &&
            um_string(id).size <= LIMIT_REQUEST_ID_BYTES);
}

static bool is_server_call(const admission *self) {
    return self->draft.flags & JOB_SERVER_CALL;
}

static bool is_server_request_id(const um_value *id) {
    um_problem why;
    return um_type_of(id) == UM_STRING && decode_check_plain(id, &why) && um_string(id).size > 0 &&
           um_string(id).size <= LIMIT_SERVER_REQUEST_ID_BYTES;
}

static void keep_request_id(admission *self, const um_value *request_id) {
    if (!(is_server_call(self) ? is_server_request_id : is_request_id)(request_id))
        return;
    um_writer *out = &self->gateway->scratch;
    writer_clear(out);
    if (um_is_int(request_id))
        um_put_int(out, NULL, um_int(request_id, 0));
    else
        um_put_value(out, NULL, request_id);
    self->draft.reply_to.request_id = um_arena_copy(self->gateway->memory, writer_finish(out));
}

// First, so that even a refusal of the rest can be matched to its request.
static void read_reply_address(admission *self) {
    reply_address *to = &self->draft.reply_to;
    const um_value *handler_id = um_get(self->message, "handlerId");
    to->has_handler_id = um_is_int(handler_id);
    to->handler_id = um_int(handler_id, 0);
    keep_request_id(self, text_if_set(um_get(self->message, "requestId")));
}

static route *named_route(const admission *self) {
    return self->alias ? self->alias->route
                       : registry_find_route(&self->gateway->dispatch.registry,
                                             self->draft.reply_to.handler_id);
}

// In a storm of retries most requests will be refused whatever they hold, so that comes before the
// other checks. Not on the public port, where those also charge the sender.
static bool check_storm(admission *self) {
    const gateway *front = self->gateway;
    if (front->backoff.count == 0 || !self->peer->transport->is_trusted ||
        !self->draft.reply_to.has_handler_id)
        return true;
    route *found = named_route(self);
    if (!registry_has(found) || !registry_is_for_clients(found, self->alias != NULL) ||
        dispatch_may_have_room(&front->dispatch, found, &self->why))
        return true;
    self->draft.route = found;
    return refuse_as_busy(self);
}

static bool check_type(admission *self, const char *field, const um_value *value, um_type type,
                       const char *type_name) {
    return !value || um_type_of(value) == type ||
           refuse(self, CODE_BAD_REQUEST, "'%s' must be %s, not %s", field, type_name,
                  decode_type_name(value));
}

static bool check_form(admission *self) {
    const um_value *message = self->message;
    if (um_type_of(message) != UM_MAP)
        return refuse(self, CODE_BAD_REQUEST, "A request must be an object, not %s",
                      decode_type_name(message));
    if (!decode_check_plain(message, &self->why))
        return refuse(self, CODE_BAD_REQUEST, "%s", self->why.text);
    if (!self->draft.reply_to.has_handler_id)
        return refuse(self, CODE_BAD_REQUEST, "'handlerId' must be an integer, not %s",
                      decode_type_name(um_get(message, "handlerId")));
    if (self->draft.reply_to.request_id.size == 0 && text_if_set(um_get(message, "requestId")))
        return refuse(self, CODE_BAD_REQUEST,
                      "'requestId' must be a 64-bit integer, or a string of up to %d bytes",
                      LIMIT_REQUEST_ID_BYTES);
    return check_type(self, "payload", self->payload, UM_MAP, "an object") &&
           check_type(self, "token", um_get(message, "token"), UM_STRING, "a string");
}

static bool asks_for_guest_login(const admission *self) {
    if (self->alias)
        return self->alias->route && self->alias->route->id == HANDLER_GUEST_LOGIN;
    return self->draft.reply_to.handler_id == HANDLER_GUEST_LOGIN;
}

static bool is_revoked(const admission *self) {
    return um_text_equal(self->lapse.code, um_text_of(CODE_TOKEN_REVOKED));
}

static bool check_token(admission *self) {
    gateway *front = self->gateway;
    const um_value *token = text_if_set(um_get(self->message, "token"));
    if (!token || asks_for_guest_login(self)) {
        self->draft.player = self->peer->player;
        self->claims = self->peer->claims;
        self->lapse = self->peer->lapse;
        return true;
    }
    if (!identity_of_token(front, um_string(token), &self->claims, &self->lapse)) {
        // The holder of one that was once good may be signing in again. check_lapse decides.
        if (is_revoked(self) || um_text_equal(self->lapse.code, um_text_of(CODE_TOKEN_EXPIRED)))
            return true;
        self->outcome = self->lapse;
        return false;
    }
    self->draft.player =
        peers_see_player(&front->peer_table, self->peer, &self->claims, front->now.steady_ms);
    return true;
}

static bool has_operator_key(const admission *self) {
    const um_value *key = asks_for_guest_login(self) ? um_get(self->payload, "operatorKey") : NULL;
    return key && self->gateway->keys.key_count > 0 &&
           keyring_is_operator_key(&self->gateway->keys, um_string(key));
}

static bool check_address(admission *self) {
    address_book *book = &self->gateway->addresses;
    if (!book->in_hand.sender)
        return true;
    if ((self->draft.player && self->claims.is_test_player) || has_operator_key(self))
        addresses_exempt(book);
    self->draft.sender = book->in_hand.sender;
    return !book->in_hand.refusal || refuse(self, CODE_RATE_LIMITED, "%s", book->in_hand.refusal);
}

static bool check_rate(admission *self) {
    int64_t per_second = self->gateway->settings.rate_limit;
    return !self->draft.player ||
           rate_take(&self->draft.player->rate, per_second, per_second * RATE_BURST_SECONDS,
                     self->gateway->now.steady_ms) ||
           refuse(self, CODE_RATE_LIMITED, "A player may send %" PRId64 " requests a second",
                  per_second);
}

static bool check_version(admission *self) {
    const registry *known = &self->gateway->dispatch.registry;
    const um_value *accepted = registry_setting(known, "clientVersions");
    const um_value *given = text_if_set(um_get(self->message, "clientVersion"));
    um_text version = given ? um_string(given) : um_text_of(self->peer->client_version);
    for (size_t i = 0; i < um_count(accepted); i++) {
        if (um_text_equal(version, um_string(um_at(accepted, i))))
            return true;
    }
    // With no pack there is no version to compare, and no worker to serve the request either.
    return !known->content || refuse(self, REFUSAL_CLIENT_VERSION);
}

// A final refusal must not be a guess.
static bool refuse_unknown(admission *self) {
    const gateway *front = self->gateway;
    self->draft.route = NULL;
    if (gateway_is_new(front))
        return refuse(self, CODE_UNAVAILABLE, "The gateway is still hearing from its workers");
    if (self->alias && !self->alias->route && front->dispatch.registry.has_unnamed)
        return refuse(self, CODE_UNAVAILABLE, "No worker is serving %.*s",
                      UM_PRINT(self->alias->name));
    int64_t id = self->draft.reply_to.handler_id;
    if (self->is_own && handler_is_internal(id))
        return refuse(self, CODE_UNAVAILABLE, "No worker is serving handler %" PRId64, id);
    return refuse(self, REFUSAL_HANDLER_NOT_FOUND);
}

static bool find_route(admission *self) {
    const gateway *front = self->gateway;
    route *found = named_route(self);
    if (!registry_has(found))
        return refuse_unknown(self);
    self->draft.route = found;
    // A connection does without the greeting's fields sooner than wait for a worker that is down.
    if (self->is_own && found->id == HANDLER_GREETING && !registry_is_offered(found) &&
        !gateway_is_new(front))
        return refuse(self, CODE_UNAVAILABLE, "No worker is serving %s", found->name);
    um_access access = is_server_call(self) ? UM_FOR_SERVER : UM_FOR_CLIENTS;
    return (self->is_own ? found->kind != UM_QUESTION && found->access == access
                         : registry_is_for_clients(found, self->alias != NULL)) ||
           refuse(self, REFUSAL_HANDLER_NOT_FOUND);
}

// Whoever was logged out or banned may still try to sign in. A sign-in that needs a player, such
// as a change of password, revokes the very token that its retry carries, and checks a password of
// its own.
static bool check_lapse(admission *self) {
    gateway *front = self->gateway;
    const route *handler = self->draft.route;
    if (self->lapse.code.size == 0 || handler->id == HANDLER_GUEST_LOGIN ||
        (handler->flags & UM_SIGNS_IN && handler->flags & UM_ANONYMOUS))
        return true;
    if (handler->flags & UM_SIGNS_IN && is_revoked(self) &&
        self->claims.expires_ms > front->now.wall_ms) {
        self->draft.player =
            peers_see_player(&front->peer_table, NULL, &self->claims, front->now.steady_ms);
        return check_rate(self);
    }
    self->outcome = self->lapse;
    return false;
}

static bool check_enabled(admission *self) {
    const char *notice = maintenance_message(&self->gateway->maintenance, self->draft.route->id);
    if (notice)
        self->outcome = verdict_switched_off(notice);
    return !notice;
}

// For a game that the cluster lacks, the request stays with the handler that the client named.
static bool route_by_game(admission *self) {
    const route *base = self->draft.route;
    if (!base->routed_by)
        return true;
    um_text game = um_string(um_get(self->payload, base->routed_by));
    route *derived =
        registry_find_route(&self->gateway->dispatch.registry, routed_id((uint32_t)base->id, game));
    if (!registry_has(derived) || !routed_name_is_for(derived->name, game) ||
        derived->access != base->access || derived->kind == UM_QUESTION)
        return !gateway_is_new(self->gateway) || refuse_unknown(self);
    self->draft.route = derived;
    return check_enabled(self);
}

static bool check_servable(admission *self) {
    const gateway *front = self->gateway;
    const route *handler = self->draft.route;
    bool has_player = request_player(&self->draft) != NULL;
    if (front->is_stopping)
        return refuse(self, CODE_UNAVAILABLE, "The gateway is stopping");
    if (!front->dispatch.registry.content ||
        (!has_player && handler->service == front->dispatch.registry.unclaimed))
        return refuse(self, CODE_UNAVAILABLE, "No worker is serving %s", handler->name);
    if (has_player || handler->flags & UM_ANONYMOUS || is_server_call(self))
        return true;
    // Without the keys a cookie goes unread, so a final refusal would be a guess.
    return identity_has_keys(front, &self->outcome) &&
           refuse(self, CODE_UNAUTHORIZED, "%s needs a token; guestLogin gives one", handler->name);
}

// As its worker will name it, so that requests, messages and timers meet at one worker. With no
// usable key, any worker can refuse it.
static void aim_at_shared_record(admission *self) {
    gateway_request *draft = &self->draft;
    const route *handler = draft->route;
    const um_value *key = um_get(self->payload, handler->record_key);
    char name[LIMIT_RECORD_KIND_BYTES + LIMIT_RECORD_KEY_BYTES + 2];
    if (strcmp(handler->record_key, UM_ONLY_KEY) == 0)
        (void)snprintf(name, sizeof name, "%s/" UM_ONLY_KEY, handler->record_kind);
    else if (um_is_int(key))
        (void)snprintf(name, sizeof name, "%s/%" PRId64, handler->record_kind, um_int(key, 0));
    else
        (void)snprintf(name, sizeof name, "%s/%.*s", handler->record_kind,
                       UM_PRINT(um_string(key)));
    draft->target = player_id_of_shared(um_text_of(name), draft->flags & JOB_TEST_PLAYER);
    draft->has_target = true;
}

static bool dispatch(admission *self) {
    gateway_request *draft = &self->draft;
    um_writer *out = &self->gateway->scratch;
    writer_clear(out);
    if (self->payload)
        um_put_value(out, NULL, self->payload);
    else
        um_open_map(out, NULL);
    draft->payload = writer_finish(out);
    if (draft->route->kind == UM_SHARED)
        draft->address = um_text_of(self->peer->address);
    if (draft->player)
        draft->flags = (self->claims.is_signed_in ? JOB_SIGNED_IN : 0) |
                       (self->claims.is_test_player ? JOB_TEST_PLAYER : 0);
    if (draft->route->record_key)
        aim_at_shared_record(self);
    return dispatch_admit(&self->gateway->dispatch, draft, &self->why) || refuse_as_busy(self);
}

static um_writer *open_fields(admission *self) {
    um_writer *out = &self->gateway->scratch;
    writer_clear(out);
    um_open_map(out, NULL);
    return out;
}

static void answer_ping(admission *self) {
    um_writer *out = open_fields(self);
    um_put_int(out, "serverTime", self->gateway->now.wall_ms);
    if (dev_is_on())
        um_put_bool(out, "dev", true);
    self->outcome.fields = writer_finish(out);
}

static void answer_guest_login(admission *self) {
    gateway *front = self->gateway;
    const um_value *key = um_get(self->payload, "operatorKey");
    if (key ? !identity_new_test_player(front, um_string(key), &self->claims, &self->outcome)
            : !identity_new_guest(front, &self->claims, &self->outcome))
        return;
    self->draft.player = identity_adopt(front, self->peer, &self->claims);
    player_uuid uuid = player_id_format(self->claims.player);
    token_text token = token_sign(&front->keys, &self->claims);
    um_writer *out = open_fields(self);
    um_put_string(out, "uuid", uuid.string);
    um_put_string(out, "token", token.string);
    self->outcome.fields = writer_finish(out);
}

// These return true if the request has been dispatched. Otherwise its outcome is ready.

static bool route_or_answer(admission *self) {
    if (self->alias && self->alias->is_notice) {
        self->outcome.fields = writer_finish(open_fields(self));
        return false;
    }
    if (!find_route(self) || !check_lapse(self) || !check_enabled(self))
        return false;
    if (self->draft.route->id == HANDLER_PING)
        answer_ping(self);
    else if (self->draft.route->id == HANDLER_GUEST_LOGIN)
        answer_guest_login(self);
    else
        return route_by_game(self) && check_servable(self) && dispatch(self);
    return false;
}

static bool check_payload(admission *self, const char *name) {
    if (self->payload && um_type_of(self->payload) != UM_MAP)
        return refuse(self, CODE_BAD_REQUEST, "%s must be an object, not %s", name,
                      decode_type_name(self->payload));
    return !self->payload || decode_check_plain(self->payload, &self->why) ||
           refuse(self, CODE_BAD_REQUEST, "%s", self->why.text);
}

static bool decide_for_transport(admission *self) {
    return check_payload(self, "The body") && check_token(self) && check_address(self) &&
           check_rate(self) && route_or_answer(self);
}

static bool check_server_call(admission *self, const server_call *order) {
    gateway_request *draft = &self->draft;
    const route *handler = draft->route;
    if (draft->reply_to.request_id.size == 0 && (order->request_id || handler->kind == UM_CHANGE))
        return refuse(self, CODE_BAD_REQUEST, "'requestId' must be a string of 1 to %d bytes",
                      LIMIT_SERVER_REQUEST_ID_BYTES);
    if (!order->player)
        return handler->record_key || handler->flags & UM_ANONYMOUS ||
               refuse(self, CODE_BAD_REQUEST, "%s needs a 'player'", handler->name);
    draft->has_target = draft->has_named_player = true;
    draft->target = draft->named_player = *order->player;
    return (player_id_kind(*order->player) == ID_OF_PLAYER &&
            !revoked_is_erased(&self->gateway->revoked, *order->player)) ||
           refuse(self, order->is_from_console ? CODE_PLAYER_NOT_FOUND : CODE_NOT_FOUND,
                  "There is no such player, or they have stored nothing yet");
}

// With no player, it is answered here: the handler will do, and this is the time.
static bool check_migration(admission *self, const server_call *order) {
    const route *handler = self->draft.route;
    if (!(self->draft.flags & JOB_MIGRATION))
        return true;
    if (handler->kind != UM_CHANGE || handler->record_key)
        return refuse(self, CODE_BAD_REQUEST, "%s is no change to a player's own record",
                      handler->name);
    if (!order->player)
        answer_ping(self);
    return order->player != NULL;
}

static bool decide_for_server(admission *self, const server_call *order) {
    gateway *front = self->gateway;
    front->requests++;
    if (order->handler_name.size > 0) {
        const route *named = registry_find_route_named(&front->dispatch.registry,
                                                       order->handler_name, UM_FOR_SERVER);
        self->draft.reply_to.has_handler_id = named != NULL;
        self->draft.reply_to.handler_id = named ? named->id : 0;
    }
    if (handler_is_internal(self->draft.reply_to.handler_id) && !order->is_from_console)
        return refuse(self, REFUSAL_HANDLER_NOT_FOUND);
    // The keys come with the revocations, which say who has been erased.
    return identity_has_keys(front, &self->outcome) && check_payload(self, "'payload'") &&
           find_route(self) && check_enabled(self) && route_by_game(self) &&
           check_migration(self, order) && check_server_call(self, order) && check_servable(self) &&
           dispatch(self);
}

// A server call from `umpire migrate`.
static bool decide_for_migration(admission *self) {
    const um_value *message = self->message, *uuid = um_get(message, "player");
    player_id player;
    server_call order = {.handler_name = um_string(um_get(message, "handler")),
                         .player = uuid ? &player : NULL,
                         .request_id = um_get(message, "requestId")};
    self->is_own = true;
    self->draft.flags = JOB_SERVER_CALL | JOB_MIGRATION;
    keep_request_id(self, order.request_id);
    if (!identity_has_keys(self->gateway, &self->outcome))
        return false;
    if (!keyring_is_server_key(&self->gateway->keys, um_string(um_get(message, "serverKey"))))
        return refuse(self, CODE_UNAUTHORIZED, "That is not this cluster's server key");
    if (uuid && !player_id_parse_player(um_string(uuid), &player))
        return refuse(self, CODE_BAD_REQUEST, "'player' must be a player's uuid");
    return decide_for_server(self, &order);
}

static bool decide_for_client(admission *self) {
    read_reply_address(self);
    const um_value *op = self->peer->transport->is_trusted ? um_get(self->message, "op") : NULL;
    if (um_is(op, "status")) {
        self->is_status = true;
        status_put(self->gateway, open_fields(self));
        self->outcome.fields = writer_finish(&self->gateway->scratch);
        return false;
    }
    if (um_is(op, "time")) {
        self->is_status = true;
        answer_ping(self);
        return false;
    }
    if (um_is(op, "migrate"))
        return decide_for_migration(self);
    self->gateway->requests++;
    self->alias =
        aliases_find(&self->gateway->dispatch.registry.aliases, self->draft.reply_to.handler_id);
    return check_storm(self) && check_form(self) && check_token(self) && check_address(self) &&
           check_rate(self) && check_version(self) && route_or_answer(self);
}

// A socket that carries many players must be told whose request was refused, even when that came
// before the token was looked at, or because it has lapsed.
static const player_id *addressee(admission *self) {
    if (self->draft.player)
        return &self->draft.player->id;
    const um_value *token = text_if_set(um_get(self->message, "token"));
    bool is_named = token && self->peer->transport->is_trusted &&
                    token_cache_check(&self->gateway->token_cache, &self->gateway->keys,
                                      um_string(token), &self->claims);
    return is_named ? &self->claims.player : NULL;
}

static void send_outcome(admission *self) {
    if (!self->is_status)
        outcomes_note(self->gateway, &self->draft, &self->outcome);
    reply_send_or_hold(self->gateway, &self->draft.reply_to, addressee(self), &self->outcome);
}

static void consider(admission *self) {
    if (self->is_own ? decide_for_transport(self) : decide_for_client(self))
        return;
    send_outcome(self);
}

void admission_consider(gateway *self, gateway_peer *peer, uint64_t tag, const um_value *message) {
    consider(&(admission){
        .gateway = self,
        .peer = peer,
        .message = message,
        .payload = payload_if_set(um_get(message, "payload")),
        .draft.reply_to = {.peer_id = peer->id, .tag = tag},
    });
}

void admission_refuse(gateway *self, gateway_peer *peer, uint64_t tag, const um_value *label,
                      verdict refusal) {
    admission refused = {
        .gateway = self,
        .peer = peer,
        .message = label,
        .draft.reply_to = {.peer_id = peer->id, .tag = tag},
    };
    read_reply_address(&refused);
    outcomes_note(self, &refused.draft, &refusal);
    reply_send(self, &refused.draft.reply_to, addressee(&refused), &refusal);
}

void admission_consider_own(gateway *self, gateway_peer *peer, uint64_t tag, uint32_t handler_id,
                            const um_value *payload) {
    consider(&(admission){
        .gateway = self,
        .peer = peer,
        .payload = payload_if_set(payload),
        .is_own = true,
        .draft.reply_to = {peer->id, tag, .has_handler_id = true, .handler_id = handler_id},
    });
}

void admission_consider_server(gateway *self, gateway_peer *peer, uint64_t tag,
                               const server_call *order) {
    gateway_read_clock(self);
    admission made = {
        .gateway = self,
        .peer = peer,
        .payload = payload_if_set(order->payload),
        .is_own = true,
        .draft.flags = JOB_SERVER_CALL,
        .draft.address = um_text_of(peer->address),
        .draft.reply_to = {peer->id, tag, .has_handler_id = true, .handler_id = order->handler_id},
    };
    keep_request_id(&made, order->request_id);
    if (!decide_for_server(&made, order))
        send_outcome(&made);
}
