#include "keyed_api.h"

#include "api.h"
#include "codec/decode.h"
#include "origins.h"
#include "proto/handlers.h"
#include "proto/limits.h"
#include "umpire/codes.h"

#include <stdlib.h>

#define CONSOLE_PATH "/api/console/"
#define SERVER_PATH "/api/server/call"

enum { CONSOLE_BODY_BYTES_MAX = 4096, HTTP_OK = 200 };

typedef struct keyed_api keyed_api;

typedef struct {
    const keyed_api *api;
    web_site *site;
    http_connection *connection;
    const http_request *request;
} keyed_request;

struct keyed_api {
    const char *wrong_key_message;
    bool (*is_key)(const keyring *keys, um_text key);
    size_t body_bytes_max;
    void (*serve)(const keyed_request *self, const um_value *body);
    int (*status_of)(const um_value *code);
};

// Ends the writer.
static void respond(web_site *site, http_connection *connection, int status, um_writer *reply) {
    um_buffer *text = site_text(site);
    site_print(text, writer_finish(reply));
    writer_fini(reply);
    site_respond_json(connection, status, text);
}

static bool refuse(const keyed_request *self, int status, const char *code, const char *format, ...)
    UM_PRINTF(4, 5);

static bool refuse(const keyed_request *self, int status, const char *code, const char *format,
                   ...) {
    um_problem why;
    va_list arguments;
    va_start(arguments, format);
    um_problem_vdescribe(&why, format, arguments);
    va_end(arguments);
    um_writer reply = {0};
    um_open_map(&reply, NULL);
    um_put_string(&reply, "status", "fail");
    um_put_string(&reply, "code", code);
    um_put_string(&reply, "message", why.text);
    respond(self->site, self->connection, status, &reply);
    return false;
}

// --- Through a worker

typedef struct {
    gateway_peer peer;
    const keyed_api *api;
    web_site *site;
    http_connection *connection;
} keyed_call;

static void on_gone(void *call) {
    keyed_call *self = call;
    site_remove_peer(self->site, &self->peer);
    free(self);
}

static void on_reply(gateway_peer *peer, uint64_t tag, um_text message) {
    (void)tag;
    keyed_call *self = UM_CONTAINER_OF(peer, keyed_call, peer);
    const um_value *reply = site_decode(self->site, message);
    if (!reply) {
        refuse(&(keyed_request){.site = self->site, .connection = self->connection}, 500,
               CODE_INTERNAL_ERROR, "The worker's reply cannot be read");
        on_gone(self);
        return;
    }
    um_writer out = {0};
    um_open_map(&out, NULL);
    for (size_t i = 0; i < um_count(reply); i++) {
        um_text key = um_key_at(reply, i);
        if (um_text_equal(key, um_text_of("handlerId")) ||
            um_text_equal(key, um_text_of("requestId")))
            continue;
        um_put_key(&out, key);
        um_put_value(&out, NULL, um_at(reply, i));
    }
    // A success may have a `code` of its own.
    bool is_success = um_is(um_get(reply, "status"), "success");
    respond(self->site, self->connection,
            is_success ? HTTP_OK : self->api->status_of(um_get(reply, "code")), &out);
    on_gone(self);
}

static void send_call(const keyed_request *self, const server_call *order) {
    static const peer_transport transport = {.reply = on_reply};
    static const http_listener listener = {.gone = on_gone};
    keyed_call *call = um_memory_new(1, sizeof *call);
    *call = (keyed_call){.api = self->api, .site = self->site, .connection = self->connection};
    site_add_peer(self->site, &call->peer, &transport, self->request);
    http_hold(self->connection, &listener, call);
    admission_consider_server(self->site->core, &call->peer, 0, order);
}

// --- The console

static void answer_status(const keyed_request *self) {
    um_writer reply = {0};
    um_open_map(&reply, NULL);
    um_put_string(&reply, "status", "success");
    overview_put(self->site->core, &reply);
    respond(self->site, self->connection, HTTP_OK, &reply);
}

// The requests that the `social` worker serves, and logs, as it does a server's. 0 for any other.
static uint32_t social_handler_of(const char *name) {
    static const struct {
        const char *name;
        uint32_t id;
    } all[] = {
        {"mailPlayer", HANDLER_MAIL_PLAYER},     {"mailAll", HANDLER_MAIL_ALL},
        {"withdrawMail", HANDLER_WITHDRAW_MAIL}, {"listMail", HANDLER_LIST_MAIL},
        {"openCode", HANDLER_OPEN_CODE},         {"endCode", HANDLER_END_CODE},
        {"listCodes", HANDLER_LIST_CODES},       {"setPrizes", HANDLER_SET_PRIZES},
        {"removePrizes", HANDLER_REMOVE_PRIZES}, {"listPrizes", HANDLER_LIST_PRIZES},
    };
    for (size_t i = 0; i < UM_COUNT_OF(all); i++) {
        if (strcmp(name, all[i].name) == 0)
            return all[i].id;
    }
    return 0;
}

// A change that names no player or room, or too long an id, also goes to HANDLER_CONSOLE, which
// says what is wrong with it.
static void serve_console(const keyed_request *self, const um_value *body) {
    const char *name = self->request->path + strlen(CONSOLE_PATH);
    if (strcmp(name, "status") == 0) {
        answer_status(self);
        return;
    }
    um_arena *memory = um_arena_new();
    um_writer out = {0};
    um_open_map(&out, NULL);
    um_put_bytes(&out, "name", name, strlen(name));
    um_put_value(&out, "body", body);
    if (strcmp(name, "endRoom") == 0)
        um_put_value(&out, "roomId", um_get(body, "roomId"));
    server_call order = {.is_from_console = true,
                         .handler_id = HANDLER_CONSOLE,
                         .payload = um_writer_value(&out, memory)};
    player_id player;
    um_text action_id = um_string(um_get(body, "requestId"));
    um_buffer id = {0};
    um_buffer_append_string(&id, "um:console:");
    um_buffer_append(&id, action_id.data, action_id.size);
    bool has_player = player_id_parse_player(um_string(um_get(body, "uuid")), &player);
    bool adjusts = (strcmp(name, "grant") == 0 || strcmp(name, "refund") == 0) && has_player;
    bool ends_room =
        strcmp(name, "endRoom") == 0 && um_type_of(um_get(body, "roomId")) == UM_STRING;
    if (social_handler_of(name)) {
        order.handler_id = social_handler_of(name);
        order.payload = body;
    } else if ((adjusts || ends_room) && id.size <= LIMIT_SERVER_REQUEST_ID_BYTES) {
        order.handler_id = adjusts ? HANDLER_CONSOLE_ADJUST : HANDLER_CONSOLE_END_ROOM;
    }
    if (has_player &&
        (order.handler_id == HANDLER_CONSOLE_ADJUST || order.handler_id == HANDLER_MAIL_PLAYER))
        order.player = &player;
    if (order.handler_id != HANDLER_CONSOLE) {
        writer_clear(&out);
        um_put_text(&out, NULL, um_buffer_text(&id));
        order.request_id = um_writer_value(&out, memory);
    }
    send_call(self, &order);
    um_buffer_fini(&id);
    writer_fini(&out);
    um_arena_destroy(&memory);
}

static int console_status_of(const um_value *code) {
    return api_status_of(code, HTTP_OK);
}

static const keyed_api console_api = {
    "That is not the console key, which `umpire console-key` prints", keyring_is_console_key,
    CONSOLE_BODY_BYTES_MAX, serve_console, console_status_of};

// --- The user's own server

static bool check_fields(const keyed_request *self, const um_value *body) {
    static const char *const known[] = {"handler", "player", "payload", "requestId"};
    for (size_t i = 0; i < um_count(body); i++) {
        size_t at = 0;
        while (at < UM_COUNT_OF(known) && !um_text_equal(um_key_at(body, i), um_text_of(known[at])))
            at++;
        if (at == UM_COUNT_OF(known))
            return refuse(self, 400, CODE_BAD_REQUEST,
                          "The body may have only 'handler', 'player', 'payload' and 'requestId'");
    }
    return true;
}

static void serve_server(const keyed_request *self, const um_value *body) {
    const um_value *handler = um_get(body, "handler"), *uuid = um_get(body, "player");
    int64_t id = um_int(handler, 0);
    um_text name = um_string(handler);
    player_id player;
    if (!check_fields(self, body))
        return;
    if (name.size == 0 && (id <= 0 || id > UINT32_MAX))
        refuse(self, 400, CODE_BAD_REQUEST, "'handler' must be a handler's name or id");
    else if (uuid && !player_id_parse_player(um_string(uuid), &player))
        refuse(self, 400, CODE_BAD_REQUEST, "'player' must be a player's uuid");
    else
        send_call(self,
                  &(server_call){(uint32_t)id, name, um_get(body, "payload"), uuid ? &player : NULL,
                                 um_get(body, "requestId"), .is_from_console = false});
}

// Only a success is 200, since a webhook may pass the status on to its sender.
static int server_status_of(const um_value *code) {
    if (um_is(code, CODE_HANDLER_NOT_FOUND) || um_is(code, CODE_NOT_FOUND))
        return 404;
    return api_status_of(code, um_is(code, CODE_REQUEST_ID_REUSED) ? 409 : 422);
}

static const keyed_api server_api = {"That is not the server key, which `umpire server-key` prints",
                                     keyring_is_server_key, LIMIT_REQUEST_BYTES, serve_server,
                                     server_status_of};

// --- Checks. Each check returns false once it has refused.

static bool check_form(const keyed_request *self) {
    if (!origins_is_own(self->request))
        return refuse(self, 403, CODE_CROSS_SITE, "This path serves no page of another origin");
    if (self->request->method == HTTP_POST)
        return true;
    http_add_header(self->connection, "Allow", "POST");
    return refuse(self, 405, CODE_BAD_REQUEST, "This path takes a POST");
}

static bool check_key(const keyed_request *self) {
    gateway *core = self->site->core;
    if (core->keys.key_count == 0)
        return refuse(self, 503, CODE_UNAVAILABLE, "The gateway has not yet reached Redis");
    // Even the right key is refused then, or the refusal would tell a guess's worth.
    if (!addresses_may_guess(&core->addresses)) {
        http_add_header(self->connection, "Retry-After", "1");
        return refuse(self, 429, CODE_RATE_LIMITED, "This address has sent too many wrong keys");
    }
    if (self->api->is_key(&core->keys, credentials_bearer(self->request))) {
        addresses_exempt(&core->addresses);
        return true;
    }
    addresses_count_wrong_guess(&core->addresses);
    http_add_header(self->connection, "WWW-Authenticate", "Bearer");
    return refuse(self, 401, CODE_UNAUTHORIZED, "%s", self->api->wrong_key_message);
}

static bool read_body(const keyed_request *self, const um_value **body) {
    um_text text = self->request->body;
    if (text.size > self->api->body_bytes_max)
        return refuse(self, 413, CODE_TOO_LARGE, "The body may have at most %zu bytes",
                      self->api->body_bytes_max);
    um_problem why;
    *body = site_parse(self->site, text.size > 0 ? text : um_text_of("{}"), &why);
    if (*body && um_type_of(*body) != UM_MAP)
        return refuse(self, 400, CODE_BAD_REQUEST, "The body must be an object, not %s",
                      decode_type_name(*body));
    return (*body && decode_check_plain(*body, &why)) ||
           refuse(self, 400, CODE_BAD_REQUEST, "%s", why.text);
}

bool keyed_api_serve(web_site *site, http_connection *connection, const http_request *request) {
    bool is_console = strncmp(request->path, CONSOLE_PATH, strlen(CONSOLE_PATH)) == 0;
    if (!is_console && strcmp(request->path, SERVER_PATH) != 0)
        return false;
    keyed_request self = {is_console ? &console_api : &server_api, site, connection, request};
    const um_value *body = NULL;
    if (check_form(&self) && check_key(&self) && read_body(&self, &body))
        self.api->serve(&self, body);
    return true;
}
