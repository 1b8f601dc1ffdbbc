#include "socket_io.h"

#include "codec/json.h"
#include "proto/handlers.h"
#include "umpire/codes.h"

#include <stdlib.h>
#include <string.h>

enum { NUMBER_DIGITS_MAX = 16, NAMESPACE_BYTES_MAX = 256 };

// Returns how many digits it took.
static size_t take_number(um_text *rest, uint64_t *number) {
    size_t digits = 0;
    for (*number = 0; digits < rest->size && digits < NUMBER_DIGITS_MAX; digits++) {
        char c = rest->data[digits];
        if (c < '0' || c > '9')
            break;
        *number = *number * 10 + (uint64_t)(c - '0');
    }
    *rest = (um_text){rest->data + digits, rest->size - digits};
    return digits;
}

static bool take_byte(um_text *rest, char wanted) {
    if (rest->size == 0 || rest->data[0] != wanted)
        return false;
    *rest = (um_text){rest->data + 1, rest->size - 1};
    return true;
}

static um_text take_namespace(um_text *rest) {
    if (rest->size == 0 || rest->data[0] != '/')
        return um_text_of("");
    const char *comma = memchr(rest->data, ',', rest->size);
    um_text space = {rest->data, comma ? (size_t)(comma - rest->data) : rest->size};
    *rest = (um_text){rest->data + space.size, rest->size - space.size};
    take_byte(rest, ',');
    return space.size == 1 ? um_text_of("") : space;
}

// A refusal repeats the namespace, so it must be safe to put in a packet.
static bool is_printable(um_text text) {
    for (size_t i = 0; i < text.size; i++) {
        if (text.data[i] < ' ' || text.data[i] > '~')
            return false;
    }
    return true;
}

bool socket_io_packet_parse(um_text text, socket_io_packet *packet) {
    if (text.size == 0 || text.data[0] < '0' || text.data[0] > '0' + SOCKET_IO_BINARY_ACK)
        return false;
    *packet = (socket_io_packet){.type = (socket_io_type)(text.data[0] - '0')};
    um_text rest = {text.data + 1, text.size - 1};
    uint64_t attachments;
    if (packet->type >= SOCKET_IO_BINARY_EVENT &&
        (take_number(&rest, &attachments) == 0 || !take_byte(&rest, '-')))
        return false;
    packet->space = take_namespace(&rest);
    packet->has_ack = take_number(&rest, &packet->ack) > 0;
    packet->json = rest;
    return packet->space.size <= NAMESPACE_BYTES_MAX && is_printable(packet->space);
}

// --- Clients

// Any other tag is 0, or an ack's number plus one.
#define RESUME_TAG (GREETING_TAG - 1)

typedef enum { STATE_OUTSIDE, STATE_AWAITING_COOKIE, STATE_RESUMING, STATE_CONNECTED } client_state;

typedef struct {
    gateway_peer peer;
    web_site *site;
    engine_session *session;
    client_state state;
    int64_t inside_ms;  // the last heartbeat that found it connected, or its beginning
    token_claims guest; // who it is unless it brings a token
    bool has_guest;     // not while new guests are switched off
    bool awaits_cookie; // which may yet name another guest
    bool expects_stop;  // its CONNECT had a refreshToken key
} socket_io_client;

static um_buffer *begin_packet(socket_io_client *self, socket_io_type type) {
    um_buffer *text = site_text(self->site);
    um_buffer_append(text, (char[]){ENGINE_IO_MESSAGE[0], (char)('0' + type)}, 2);
    return text;
}

static um_buffer *begin_event(socket_io_client *self, um_text name) {
    um_buffer *text = begin_packet(self, SOCKET_IO_EVENT);
    um_buffer_append_byte(text, '[');
    um_json_print_string(text, name);
    um_buffer_append_byte(text, ',');
    return text;
}

static void send_ending_with(socket_io_client *self, um_buffer *text, const char *end) {
    um_buffer_append_string(text, end);
    engine_io_send(self->session, um_buffer_text(text));
}

static void send_connected(socket_io_client *self) {
    engine_id id = engine_io_new_id();
    um_buffer *text = begin_packet(self, SOCKET_IO_CONNECT);
    um_buffer_printf(text, "{\"sid\":\"%s\"", id.string);
    send_ending_with(self, text, "}");
    self->state = STATE_CONNECTED;
}

static void let_in(socket_io_client *self, const token_claims *claims) {
    send_connected(self);
    greeting_begin(self->site, &self->peer, claims);
}

// A client gives up after a CONNECT_ERROR, and one that sends a refresh token logs out on `stop`.
// So an outage gets neither: the session ends, which makes it try again.
static void turn_away(socket_io_client *self, const verdict *refusal) {
    self->state = STATE_OUTSIDE;
    if (code_is_retryable(refusal->code)) {
        engine_io_end(self->session);
        return;
    }
    if (self->expects_stop) {
        send_connected(self);
        self->peer.lapse =
            verdict_failure(CODE_INVALID_TOKEN, "The connection's token was refused");
    }
    um_buffer *text = self->expects_stop ? begin_event(self, um_text_of("stop"))
                                         : begin_packet(self, SOCKET_IO_CONNECT_ERROR);
    um_buffer_append_string(text, "{\"message\":");
    um_json_print_string(text, gateway_wording(self->site->core, refusal));
    um_buffer_append_string(text, ",\"data\":{\"code\":");
    um_json_print_string(text, refusal->code);
    send_ending_with(self, text, self->expects_stop ? "}}]" : "}}");
}

static void finish_resuming(socket_io_client *self, um_text encoded_reply) {
    const um_value *reply = site_decode(self->site, encoded_reply);
    verdict refusal = {.code = um_string(um_get(reply, "code")),
                       .message = um_string(um_get(reply, "message"))};
    token_claims claims;
    if (self->state != STATE_RESUMING)
        return;
    if (refusal.code.size == 0 &&
        identity_of_token(self->site->core, um_string(um_get(reply, "token")), &claims, &refusal))
        let_in(self, &claims);
    else
        turn_away(self, &refusal);
}

static void connect_as_guest(socket_io_client *self) {
    verdict refusal;
    if (self->awaits_cookie)
        self->state = STATE_AWAITING_COOKIE;
    else if (!self->has_guest)
        engine_io_end(self->session);
    else if (identity_still_holds(self->site->core, &self->guest, &refusal))
        let_in(self, &self->guest);
    else
        turn_away(self, &refusal);
}

static void connect_with(socket_io_client *self, const um_value *auth) {
    gateway *core = self->site->core;
    const um_value *token = um_get(auth, "token");
    self->expects_stop = false;
    for (size_t i = 0; i < um_count(auth); i++)
        self->expects_stop |= um_text_equal(um_key_at(auth, i), um_text_of("refreshToken"));

    token_claims claims;
    verdict refusal;
    if (!token || um_is(token, "")) {
        connect_as_guest(self);
    } else if (identity_of_token(core, um_string(token), &claims, &refusal)) {
        let_in(self, &claims);
    } else if (um_get(auth, "refreshToken") &&
               um_text_equal(refusal.code, um_text_of(CODE_TOKEN_EXPIRED))) {
        self->state = STATE_RESUMING;
        gateway_make_request(core, &self->peer, RESUME_TAG, HANDLER_RESUME, auth);
    } else {
        turn_away(self, &refusal);
    }
}

// Each of these returns false when the packet breaks the protocol.

static bool take_connect(socket_io_client *self, const socket_io_packet *packet) {
    if (packet->space.size > 0) {
        um_buffer *text = begin_packet(self, SOCKET_IO_CONNECT_ERROR);
        um_buffer_append(text, packet->space.data, packet->space.size);
        send_ending_with(self, text, ",{\"message\":\"Invalid namespace\"}");
        return true;
    }
    um_problem why;
    const um_value *auth =
        packet->json.size > 0 ? site_parse(self->site, packet->json, &why) : NULL;
    if (self->state != STATE_OUTSIDE || (packet->json.size > 0 && um_type_of(auth) != UM_MAP))
        return false;
    connect_with(self, auth);
    return true;
}

static bool take_event(socket_io_client *self, const socket_io_packet *packet) {
    static const char request_start[] = "[\"event\"";
    gateway *core = self->site->core;
    uint64_t tag = packet->has_ack ? packet->ack + 1 : 0;
    if (self->state != STATE_CONNECTED || packet->space.size > 0)
        return false;
    if (!gateway_check_size(core, &self->peer, tag, packet->json))
        return true;
    um_problem why;
    const um_value *event = site_parse(self->site, packet->json, &why);
    if (event && packet->type == SOCKET_IO_BINARY_EVENT) {
        gateway_refuse_json(core, &self->peer, tag, packet->json, CODE_BAD_REQUEST,
                            "A request may hold no binary data");
    } else if (event) {
        if (um_type_of(event) != UM_ARRAY || um_count(event) == 0)
            return false;
        if (um_is(um_at(event, 0), "event"))
            gateway_hear_request(core, &self->peer, tag, um_at(event, 1));
    } else if (packet->json.size >= strlen(request_start) &&
               memcmp(packet->json.data, request_start, strlen(request_start)) == 0) {
        // An honest client can write JSON that we refuse, such as half a surrogate pair.
        gateway_refuse_json(core, &self->peer, tag, packet->json, CODE_BAD_REQUEST, why.text);
    } else {
        return false;
    }
    return true;
}

static bool take_packet(socket_io_client *self, const socket_io_packet *packet) {
    gateway *core = self->site->core;
    switch (packet->type) {
    case SOCKET_IO_CONNECT:
        return take_connect(self, packet);
    case SOCKET_IO_DISCONNECT:
        if (packet->space.size == 0) {
            self->state = STATE_OUTSIDE;
            peers_renew_peer(&core->peer_table, &self->peer, core->now.steady_ms);
        }
        return true;
    case SOCKET_IO_EVENT:
    case SOCKET_IO_BINARY_EVENT:
        return take_event(self, packet);
    default:
        return packet->type != SOCKET_IO_CONNECT_ERROR;
    }
}

static void on_message(void *client, um_text message) {
    socket_io_client *self = client;
    socket_io_packet packet;
    if (!socket_io_packet_parse(message, &packet) || !take_packet(self, &packet))
        engine_io_end(self->session);
}

static void send_push(gateway_peer *peer, const gateway_push *push, player_id player) {
    (void)player;
    socket_io_client *self = UM_CONTAINER_OF(peer, socket_io_client, peer);
    um_buffer *kept = push->formats ? &push->formats[PUSH_SOCKET_IO] : NULL;
    if (kept && kept->size > 0) {
        engine_io_send(self->session, um_buffer_text(kept));
        return;
    }
    um_buffer *text = begin_event(self, push->event);
    site_print(text, push->data);
    send_ending_with(self, text, "]");
    if (kept)
        um_buffer_append(kept, text->data, text->size);
}

static void send_reply(gateway_peer *peer, uint64_t tag, um_text message) {
    socket_io_client *self = UM_CONTAINER_OF(peer, socket_io_client, peer);
    if (tag == GREETING_TAG) {
        greeting_finish(self->site, peer, message);
    } else if (tag == RESUME_TAG) {
        finish_resuming(self, message);
    } else if (tag == 0) {
        send_push(peer, &(gateway_push){.event = um_text_of("response"), .data = message},
                  peer->claims.player);
    } else {
        um_buffer *text = begin_packet(self, SOCKET_IO_ACK);
        um_buffer_append_int(text, (int64_t)tag - 1);
        um_buffer_append_byte(text, '[');
        site_print(text, message);
        send_ending_with(self, text, "]");
    }
}

// The cookie has to be set now, before it is known whether the client will bring a token. One that
// does must still get in while new guests are switched off.
static void *begin(web_site *site, engine_session *session, http_connection *connection,
                   const http_request *request) {
    static const peer_transport transport = {.reply = send_reply, .push = send_push};
    token_claims guest = {0};
    verdict refusal;
    bool has_guest = credentials_keep_guest(site, connection, request, &guest, &refusal);
    if (!has_guest && um_text_equal(refusal.code, um_text_of(CODE_RATE_LIMITED))) {
        site_refuse_address(connection, refusal.message.data);
        return NULL;
    }
    if (!has_guest && !identity_has_keys(site->core, &refusal)) {
        http_respond_text(connection, 503, refusal.message.data);
        return NULL;
    }
    socket_io_client *self = um_memory_new(1, sizeof *self);
    *self = (socket_io_client){
        .site = site, .session = session, .guest = guest, .has_guest = has_guest};
    self->inside_ms = site->core->now.steady_ms;
    site_add_peer(site, &self->peer, &transport, request);
    self->awaits_cookie = strcmp(http_argument(request, "transport"), "polling") == 0 &&
                          credentials_may_follow(site, request);
    if (self->awaits_cookie)
        engine_io_await_upgrade(session);
    return self;
}

static void stop_awaiting_cookie(void *client) {
    socket_io_client *self = client;
    self->awaits_cookie = false;
    if (self->state == STATE_AWAITING_COOKIE)
        connect_as_guest(self);
}

static void on_upgrading(void *client, http_connection *connection, const http_request *request) {
    socket_io_client *self = client;
    self->has_guest =
        credentials_follow(self->site, connection, request, &self->guest, self->has_guest);
    stop_awaiting_cookie(self);
}

static bool is_wanted(void *client) {
    socket_io_client *self = client;
    int64_t now_ms = self->site->core->now.steady_ms;
    if (self->state == STATE_CONNECTED)
        self->inside_ms = now_ms;
    return now_ms - self->inside_ms < self->site->settings->connect_timeout_ms;
}

static void on_ended(void *client) {
    socket_io_client *self = client;
    site_remove_peer(self->site, &self->peer);
    free(self);
}

const engine_application socket_io_application = {
    begin, on_message, on_upgrading, stop_awaiting_cookie, is_wanted, on_ended,
};
