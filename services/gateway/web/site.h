// What the public port's transports share: the gateway, and turning JSON to and from its messages.
#ifndef GATEWAY_WEB_SITE_H
#define GATEWAY_WEB_SITE_H

#include "../core/gateway.h"
#include "../http/http.h"
#include "umpire/options.h"

#define JSON_TYPE "application/json; charset=utf-8"

typedef struct {
    gateway *core;
    const web_options *settings;
    // Input and output have their own, since a reply can be made while a request is being read.
    um_arena *in_memory, *out_memory;
    um_writer in_writer, out_writer;
    um_buffer text;
} web_site;

void site_init(web_site *self, gateway *core, const web_options *settings);
void site_fini(web_site *self);

// Valid until the next one is parsed.
const um_value *site_parse(web_site *self, um_text json, um_problem *why) UM_MUST_USE;
// Hands one request in JSON to the gateway, which replies exactly once.
void site_submit_json(web_site *self, gateway_peer *peer, uint64_t tag, um_text json);

// Decodes a reply or a push's data, as nil if a worker has garbled it. Valid until the next.
const um_value *site_decode(web_site *self, um_text encoded);
// Appends it as JSON, or null if a worker has garbled it.
void site_print(um_buffer *text, um_text encoded);
// An empty buffer for one outgoing message.
um_buffer *site_text(web_site *self);

// Ends the text with a line break.
void site_respond_json(http_connection *connection, int status, um_buffer *text);
// Responds to a request that is past one of its address's limits.
void site_refuse_address(http_connection *connection, const char *reason);

// Adds the peer to the gateway, with the request's address and client version.
void site_add_peer(web_site *self, gateway_peer *peer, const peer_transport *transport,
                   const http_request *request);
void site_remove_peer(web_site *self, gateway_peer *peer);

// --- Where an HTTP request says who it is: a bearer token, or the cookie that keeps a browser's
// guest.

// Empty if there is none.
um_text credentials_bearer(const http_request *request);
// False if there is no cookie, or it is no longer good.
bool credentials_cookie_guest(web_site *site, const http_request *request, token_claims *guest);
// The cookie's guest or a new one, with a renewed cookie added to the response.
bool credentials_keep_guest(web_site *site, http_connection *connection,
                            const http_request *request, token_claims *guest,
                            verdict *refusal) UM_MUST_USE;
// Whether the page may have a cookie that this request left out. Long-polling from another origin
// does, unless it is told otherwise, whereas a WebSocket always brings it.
bool credentials_may_follow(web_site *site, const http_request *request);
// For that WebSocket: replaces `guest` with the cookie's, or else gives the browser the one that
// there is. Returns whether there is one.
bool credentials_follow(web_site *site, http_connection *connection, const http_request *request,
                        token_claims *guest, bool has_guest);

// --- The `connection` event, which tells a new connection who it is.

// The tag of the gateway's own request for a greeting's fields.
#define GREETING_TAG UINT64_MAX

// Makes the peer this player's, and asks the workers for the rest of the greeting. Its reply comes
// before those of the client's own requests.
void greeting_begin(web_site *site, gateway_peer *peer, const token_claims *claims);
// Pushes the event. If the workers failed, it still has the uuid and the token.
void greeting_finish(web_site *site, gateway_peer *peer, um_text reply);

#endif
