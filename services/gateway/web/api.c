#include "api.h"

#include "codec/json.h"
#include "proto/handlers.h"
#include "umpire/codes.h"

#include <stdlib.h>

typedef struct {
    const char *path;
    uint32_t handler_id; // 0 when the body is a whole request
    int success_status;
} api_route;

// A pack's `routes` names paths that an existing client posts to with no token. Anyone could, so
// they only ping.
static const api_route pack_route = {NULL, HANDLER_PING, 200};

static const api_route routes[] = {
    {"/api/event", 0, 200},
    {"/api/account/regist", HANDLER_REGISTER, 201},
    {"/api/account/login", HANDLER_LOGIN, 200},
};

typedef struct {
    gateway_peer peer;
    web_site *site;
    http_connection *connection;
    const api_route *route;
    token_claims bearer; // zeroed without one: a cookie's token is not for scripts
} api_call;

int api_status_of(const um_value *code, int otherwise) {
    static const struct {
        const char *code;
        int status;
    } statuses[] = {
        {CODE_BAD_REQUEST, 400},
        {CODE_INVALID_PAYLOAD, 400},
        {CODE_UNAUTHORIZED, 401},
        {CODE_INVALID_TOKEN, 401},
        {CODE_TOKEN_EXPIRED, 401},
        {CODE_TOKEN_REVOKED, 401},
        {CODE_INVALID_CREDENTIALS, 401},
        {CODE_BANNED, 403},
        {CODE_USER_ID_TAKEN, 409},
        {CODE_IDENTITY_TAKEN, 409},
        {CODE_TOO_LARGE, 413},
        {CODE_RATE_LIMITED, 429},
        {CODE_INTERNAL_ERROR, 500},
        {CODE_BUSY, 503},
        {CODE_TIMEOUT, 503},
        {CODE_UNAVAILABLE, 503},
    };
    for (size_t i = 0; i < UM_COUNT_OF(statuses); i++) {
        if (um_is(code, statuses[i].code))
            return statuses[i].status;
    }
    return otherwise;
}

// A game's own refusal is a request served, as far as HTTP is concerned.
static int status_of(const api_route *served, const um_value *code) {
    return api_status_of(code, code && served->handler_id ? 400 : served->success_status);
}

// Adds the names that existing sign-in forms read to the object just printed.
static void add_login_names(um_buffer *text, const um_value *reply) {
    const um_value *token = um_get(reply, "token");
    text->size--;
    um_buffer_append_string(text,
                            token ? ",\"isLogin\":true,\"accessToken\":" : ",\"isLogin\":false");
    if (token) {
        um_json_print(text, token);
        um_buffer_append_string(text, ",\"UUID\":");
        um_json_print(text, um_get(reply, "uuid"));
    }
    um_buffer_append_byte(text, '}');
}

// A guest who uses HTTP alone gets no greeting, and would otherwise be lost after a year.
static void add_renewed_token(api_call *self, um_buffer *text) {
    enum { DUE_MS = 24 * 60 * 60 * 1000 };
    gateway *core = self->site->core;
    int64_t left_ms = self->bearer.expires_ms - core->now.wall_ms;
    if (left_ms <= 0 || TOKEN_GUEST_LIFE_MS - left_ms < DUE_MS ||
        !identity_renew(core, &self->bearer))
        return;
    text->size--;
    um_buffer_printf(text, ",\"token\":\"%s\"}", token_sign(&core->keys, &self->bearer).string);
}

static void on_gone(void *call) {
    api_call *self = call;
    site_remove_peer(self->site, &self->peer);
    free(self);
}

static void send_reply(gateway_peer *peer, uint64_t tag, um_text message) {
    (void)tag;
    api_call *self = UM_CONTAINER_OF(peer, api_call, peer);
    const um_value *reply = site_decode(self->site, message);
    um_buffer *text = site_text(self->site);
    um_json_print(text, reply);
    if (reply && self->route->handler_id == HANDLER_LOGIN)
        add_login_names(text, reply);
    if (um_int(um_get(reply, "handlerId"), 0) == HANDLER_PING && um_get(reply, "serverTime"))
        add_renewed_token(self, text);
    const um_value *code = um_is(um_get(reply, "status"), "fail") ? um_get(reply, "code") : NULL;
    site_respond_json(self->connection, status_of(self->route, code), text);
    on_gone(self);
}

static void submit_event(api_call *self, const http_request *request) {
    web_site *site = self->site;
    gateway_peer *peer = &self->peer;
    um_text token = credentials_bearer(request);
    token_claims *claims = &peer->claims;
    bool is_known = token.size > 0 ? identity_of_token(site->core, token, claims, &peer->lapse)
                                   : credentials_cookie_guest(site, request, claims);
    if (is_known)
        peers_identify(&site->core->peer_table, peer, claims, site->core->now.steady_ms);
    if (is_known && token.size > 0)
        self->bearer = *claims;
    site_submit_json(site, peer, 0, request->body);
}

static void submit_payload(api_call *self, um_text body) {
    gateway *core = self->site->core;
    uint32_t handler_id = self->route->handler_id;
    um_problem why;
    const um_value *payload = NULL;
    if (!gateway_check_size(core, &self->peer, 0, body))
        return;
    if (handler_id == HANDLER_PING || (payload = site_parse(self->site, body, &why)) != NULL)
        gateway_make_request(core, &self->peer, 0, handler_id, payload);
    else
        gateway_refuse(core, &self->peer, 0, CODE_BAD_REQUEST, why.text);
}

static const api_route *find_route(const web_site *site, const char *path) {
    for (size_t i = 0; i < UM_COUNT_OF(routes); i++) {
        if (strcmp(routes[i].path, path) == 0)
            return &routes[i];
    }
    // A pack that lists no `games` lists no `routes` either, and has this one.
    const registry *known = &site->core->dispatch.registry;
    bool is_routed = registry_setting(known, "games")
                         ? um_is(um_get(registry_setting(known, "routes"), path), "ping")
                         : strcmp(path, "/api/account/reset") == 0;
    return is_routed ? &pack_route : NULL;
}

bool api_has_path(const web_site *site, const char *path) {
    return find_route(site, path) != NULL;
}

static void list_handlers(web_site *site, http_connection *connection,
                          const http_request *request) {
    if (request->method != HTTP_GET && request->method != HTTP_HEAD) {
        http_add_header(connection, "Allow", "GET");
        http_respond_text(connection, 405, "This path takes a GET");
        return;
    }
    um_writer *out = &site->out_writer;
    writer_clear(out);
    um_open_map(out, NULL);
    um_put_string(out, "status", "success");
    status_put_for_clients(site->core, out);
    um_buffer *text = site_text(site);
    site_print(text, writer_finish(out));
    site_respond_json(connection, 200, text);
}

bool api_serve(web_site *site, http_connection *connection, const http_request *request) {
    static const peer_transport transport = {.reply = send_reply};
    static const http_listener listener = {.gone = on_gone};
    if (strcmp(request->path, "/api/handlers") == 0) {
        list_handlers(site, connection, request);
        return true;
    }
    const api_route *found = find_route(site, request->path);
    if (!found)
        return false;
    if (request->method != HTTP_POST) {
        http_add_header(connection, "Allow", "POST");
        http_respond_text(connection, 405, "This path takes a POST with a JSON body");
        return true;
    }
    api_call *self = um_memory_new(1, sizeof *self);
    *self = (api_call){.site = site, .connection = connection, .route = found};
    site_add_peer(site, &self->peer, &transport, request);
    http_hold(connection, &listener, self);
    if (found->handler_id)
        submit_payload(self, request->body);
    else
        submit_event(self, request);
    return true;
}
