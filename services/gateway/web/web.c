#include "web.h"

#include "api.h"
#include "base/dev.h"
#include "keyed_api.h"
#include "origins.h"
#include "pages.h"
#include "settings/origins.h"
#include "socket_io.h"
#include "websocket.h"

#include <stdlib.h>

struct web_port {
    web_site site;
    page_folders pages;
    refused_origins refused;
    engine_io *engine;
    http_server *http;
};

static bool is_socket_io(const char *path) {
    return strcmp(path, "/socket.io/") == 0 || strcmp(path, "/socket.io") == 0;
}

// False once it has refused.
static bool check_origin(web_port *self, http_connection *connection, const http_request *request) {
    if (origins_classify(&self->site.settings->allowed_origins, request) != ORIGIN_REFUSED)
        return true;
    origins_log_refusal(&self->refused, request);
    http_respond_text(connection, 403, "This origin is not allowed; see --allow-origin");
    return false;
}

// False once it has refused. Calls and live sessions go on, to be refused in their own protocol.
static bool check_address(web_port *self, http_connection *connection, const http_request *request,
                          bool is_upgrade) {
    gateway *core = self->site.core;
    const address_message *message = &core->addresses.in_hand;
    token_claims claims;
    if (message->sender && identity_is_genuine(core, credentials_bearer(request), &claims) &&
        claims.is_test_player)
        addresses_exempt(&core->addresses);
    if (!message->refusal)
        return true;
    bool goes_on = is_socket_io(request->path)
                       ? engine_io_lets_through(self->engine, request, is_upgrade)
                       : !is_upgrade && api_has_path(&self->site, request->path);
    if (!goes_on)
        site_refuse_address(connection, message->refusal);
    return goes_on;
}

static bool is_forwarded(const http_request *request) {
    return *http_header(request, "X-Forwarded-For") || *http_header(request, "X-Real-IP") ||
           *http_header(request, "Forwarded");
}

// False once it has refused. A tunnel or a proxy connects from this machine too, but it says for
// whom, or passes on the name by which it was reached.
static bool check_dev_is_private(http_connection *connection, const http_request *request) {
    web_origin host;
    if (!dev_is_on() || (!is_forwarded(request) && !*http_header(request, "X-Forwarded-Host") &&
                         !*http_header(request, "Via") &&
                         origin_parse_host(um_text_of(http_header(request, "Host")), &host) &&
                         origin_is_local(&host)))
        return true;
    http_respond_text(connection, 403,
                      "`umpire dev` answers only at localhost, and not through a proxy or a "
                      "tunnel. Use `umpire up --game` for that\n");
    return false;
}

static void notice_proxy(web_port *self, const http_request *request) {
    if (!request->is_from_proxy && is_forwarded(request))
        addresses_note_untrusted_proxy(&self->site.core->addresses, &request->peer_address);
}

// True if that was all that the request wanted.
static bool answer_cors(http_connection *connection, const http_request *request) {
    const char *origin = http_header(request, "Origin");
    if (*origin) {
        http_add_header(connection, "Access-Control-Allow-Origin", origin);
        http_add_header(connection, "Access-Control-Allow-Credentials", "true");
    }
    http_add_header(connection, "Vary", "Origin");
    if (request->method != HTTP_OPTIONS)
        return false;
    http_add_header(connection, "Access-Control-Allow-Methods", "GET, POST");
    // An allowed page may send any header, as any program may.
    const char *asked = http_header(request, "Access-Control-Request-Headers");
    http_add_header(connection, "Access-Control-Allow-Headers",
                    *asked ? asked : "Authorization, Content-Type");
    http_add_header(connection, "Vary", "Access-Control-Request-Headers");
    http_add_header(connection, "Access-Control-Max-Age", "600");
    http_respond(connection, 204, NULL, um_text_of(""));
    return true;
}

// The word is for a proxy. It should keep a degraded gateway, since the others lack the same
// worker.
static void answer_readiness(const gateway *core, http_connection *connection) {
    if (gateway_is_ready(core))
        http_respond_text(connection, 200, "ready\n");
    else if (core->is_leaving)
        http_respond_text(connection, 503, "stopping\n");
    else
        http_respond_text(connection, 503, gateway_is_warm(core) ? "degraded\n" : "starting\n");
}

static void serve_page(web_port *self, http_connection *connection, const http_request *request) {
    const char *path = request->path;
    if (strcmp(path, "/healthz") == 0) {
        http_respond_text(connection, 200, "ok\n");
    } else if (strcmp(path, "/readyz") == 0) {
        answer_readiness(self->site.core, connection);
    } else if (strcmp(path, "/ws") == 0) {
        http_respond_text(connection, 400, "This path takes a WebSocket");
    } else {
        pages_serve(&self->pages, &self->site.core->dispatch.registry, connection, request);
    }
}

static void on_request(void *port, http_connection *connection, const http_request *request) {
    web_port *self = port;
    gateway_read_clock(self->site.core);
    if (!check_dev_is_private(connection, request))
        return;
    notice_proxy(self, request);
    // Ahead of CORS, which must not open those paths to the pages that may play.
    if (keyed_api_serve(&self->site, connection, request) ||
        !check_origin(self, connection, request) || answer_cors(connection, request) ||
        !check_address(self, connection, request, false))
        return;
    if (is_socket_io(request->path))
        engine_io_request(self->engine, connection, request);
    else if (!api_serve(&self->site, connection, request))
        serve_page(self, connection, request);
}

static void on_upgrade(void *port, http_connection *connection, const http_request *request) {
    web_port *self = port;
    gateway_read_clock(self->site.core);
    if (!check_dev_is_private(connection, request))
        return;
    notice_proxy(self, request);
    if (!check_origin(self, connection, request) || !check_address(self, connection, request, true))
        return;
    if (is_socket_io(request->path))
        engine_io_upgrade(self->engine, connection, request);
    else if (strcmp(request->path, "/ws") == 0)
        websocket_upgrade(&self->site, connection, request);
    else
        http_respond_text(connection, 404, "WebSockets are served at /ws and /socket.io/");
}

static void read_clock(void *port) {
    gateway_read_clock(((web_port *)port)->site.core);
}

web_port *web_new(uv_loop_t *loop, gateway *core, const web_settings *settings, um_problem *why) {
    web_port *self = um_memory_new(1, sizeof *self);
    site_init(&self->site, core, &settings->options);
    self->engine = engine_io_new(&self->site, &socket_io_application);
    http_settings http = {
        .host = settings->host,
        .port = (int)settings->port,
        .stall_seconds = (int)settings->options.stall_seconds,
        .keep_alive_seconds = (int)settings->options.keep_alive_seconds,
        .request = on_request,
        .upgrade = on_upgrade,
        .context = self,
        .addresses = &core->addresses,
        .read_clock = read_clock,
        .stall = &core->dispatch.stall,
        .proxies = &settings->options.proxies,
    };
    if (pages_init(&self->pages, &settings->options, why))
        self->http = http_server_new(loop, &http, why);
    if (!self->http)
        web_destroy(&self);
    return self;
}

void web_open(web_port *self) {
    http_server_open(self->http);
}

int64_t web_work(web_port *self) {
    return engine_io_work(self->engine);
}

bool web_has_unfetched(const web_port *self) {
    return engine_io_has_unfetched(self->engine);
}

void web_dismiss(web_port *self) {
    http_server_dismiss(self->http);
}

bool web_has_connections(const web_port *self) {
    return http_server_has_connections(self->http);
}

void web_close(web_port *self) {
    if (self)
        http_server_close(self->http);
}

void web_destroy(web_port **self) {
    if (!*self)
        return;
    engine_io_destroy(&(*self)->engine);
    http_server_destroy(&(*self)->http);
    site_fini(&(*self)->site);
    free(*self);
    *self = NULL;
}
