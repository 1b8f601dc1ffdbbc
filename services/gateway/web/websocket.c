#include "websocket.h"

#include "umpire/codes.h"

#include <stdlib.h>

// A reply comes in the form of its request.
enum { TAG_JSON, TAG_MSGPACK };

typedef struct {
    gateway_peer peer;
    web_site *site;
    http_connection *connection;
    bool pushes_msgpack; // pushes follow the latest request
    verdict refusal;     // of its token
} websocket;

static void send_message(websocket *self, um_text message, bool as_msgpack) {
    if (!as_msgpack) {
        um_buffer *text = site_text(self->site);
        site_print(text, message);
        message = um_buffer_text(text);
    }
    http_send(self->connection, message, as_msgpack);
}

static void send_reply(gateway_peer *peer, uint64_t tag, um_text message) {
    websocket *self = UM_CONTAINER_OF(peer, websocket, peer);
    if (tag == GREETING_TAG)
        greeting_finish(self->site, peer, message);
    else
        send_message(self, message, tag == TAG_MSGPACK);
}

static void send_push(gateway_peer *peer, const gateway_push *push, player_id player) {
    (void)player;
    websocket *self = UM_CONTAINER_OF(peer, websocket, peer);
    bool as_msgpack = self->pushes_msgpack;
    um_buffer *message = push->formats ? &push->formats[as_msgpack ? PUSH_MSGPACK : PUSH_JSON]
                                       : site_text(self->site);
    if (message->size == 0) {
        peers_open_push(push, &self->site->out_writer);
        um_text encoded = writer_finish(&self->site->out_writer);
        if (as_msgpack)
            um_buffer_append(message, encoded.data, encoded.size);
        else
            site_print(message, encoded);
    }
    http_send(self->connection, um_buffer_text(message), as_msgpack);
}

static const peer_transport transport = {.reply = send_reply, .push = send_push};

static void on_gone(void *socket) {
    websocket *self = socket;
    site_remove_peer(self->site, &self->peer);
    free(self);
}

// A browser cannot see why a handshake failed, so a bad token is refused in a message instead.
static void on_opened(void *socket) {
    websocket *self = socket;
    const verdict *refusal = &self->refusal;
    if (refusal->code.size == 0) {
        greeting_begin(self->site, &self->peer, &self->peer.claims);
        return;
    }
    admission_refuse(self->site->core, &self->peer, self->pushes_msgpack, NULL, *refusal);
    http_close_socket(self->connection,
                      code_is_retryable(refusal->code) ? HTTP_CLOSE_TRY_LATER : HTTP_CLOSE_REFUSED);
    on_gone(self);
}

static void on_message(void *socket, um_text message, bool is_binary) {
    websocket *self = socket;
    self->pushes_msgpack = is_binary;
    if (is_binary)
        gateway_hear_client(self->site->core, &self->peer, TAG_MSGPACK, message);
    else
        site_submit_json(self->site, &self->peer, TAG_JSON, message);
}

// The subprotocols are the only header that a page can set, and URLs end up in logs.
static um_text offered_token(const http_request *request) {
    static const char prefix[] = "umpire.token.";
    const char *offer = strstr(http_header(request, "Sec-WebSocket-Protocol"), prefix);
    const char *token = offer ? offer + strlen(prefix) : "";
    return (um_text){token, strcspn(token, ", \t")};
}

static bool identify(websocket *self, const http_request *request) {
    gateway *core = self->site->core;
    token_claims *claims = &self->peer.claims;
    um_text token = um_text_of(http_argument(request, "token"));
    if (token.size == 0)
        token = offered_token(request);
    if (token.size == 0)
        token = credentials_bearer(request);
    if (token.size > 0)
        return identity_of_token(core, token, claims, &self->refusal);
    return credentials_keep_guest(self->site, self->connection, request, claims, &self->refusal) &&
           identity_still_holds(core, claims, &self->refusal);
}

void websocket_upgrade(web_site *site, http_connection *connection, const http_request *request) {
    static const http_listener listener = {on_opened, on_message, on_gone};
    websocket *self = um_memory_new(1, sizeof *self);
    self->site = site;
    self->connection = connection;
    self->pushes_msgpack = strcmp(http_argument(request, "format"), "msgpack") == 0;
    site_add_peer(site, &self->peer, &transport, request);
    identify(self, request);
    http_accept_socket(connection, &listener, self);
}
