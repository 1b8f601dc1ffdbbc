#include "engine_io.h"

#include "base/log.h"

#include <inttypes.h>
#include <sodium.h>
#include <stdlib.h>

enum {
    PACKET_CLOSE = '1',
    PACKET_PING = '2',
    PACKET_PONG = '3',
    PACKET_MESSAGE = '4',
    PACKET_UPGRADE = '5',
    PACKET_NOOP = '6',
    PACKET_BINARY = 'b',
    PACKET_SEPARATOR = 0x1e,
};

// Of all polling sessions' packets that no poll has fetched. Past it, a session gets far less.
enum { UNFETCHED_BYTES_MAX = 128 * 1024 * 1024, UNFETCHED_BYTES_WHEN_SHORT = 16 * 1024 };

// A polling session needs no open connection, so the limit on open files does not bound them.
enum { SESSIONS_MAX = 262144 };

// In a crowd, first heartbeats come early by one of PHASES steps of the interval, so that those who
// connected together are not pinged together. Early is safe, while late could end a client's wait.
enum { CROWD_SESSIONS = 128, PHASES = 16 };

// Of each kind of work in one turn of the loop: pings, timeouts, and polls to answer or to end.
enum { SLICE_SESSIONS = 128 };

// Enough for a slow network to open a WebSocket, and all that a client with none loses.
enum { UPGRADE_WAIT_MS = 3000 };

// The protocol's own numbers for a refused request.
typedef enum {
    ERROR_TRANSPORT,
    ERROR_SESSION,
    ERROR_HANDSHAKE_METHOD,
    ERROR_REQUEST,
    ERROR_VERSION = 5,
} engine_error;

struct engine_session {
    engine_io *engine;
    void *owner;
    engine_id id;
    table_link link;
    client_address *opener; // NULL once it is known for a test player's

    http_connection *socket; // once it has one, there is no more polling
    http_connection *poll;
    http_connection *candidate; // a WebSocket that may replace the polling
    bool is_probed, reports_upgrade;
    um_buffer unfetched;

    bool is_ending, owes_pong;
    list in_timers, in_pending, in_upgrades;
    int64_t due_ms, upgrade_due_ms;
};

struct engine_io {
    web_site *site;
    const engine_application *application;
    table sessions;
    // Each wait has one length, so appending keeps these in the order that they fall due.
    list awaiting_ping[PHASES], awaiting_pong, awaiting_upgrade;
    size_t last_phase;
    list pending; // to be flushed or ended before the loop sleeps, in the order that they came
    size_t unfetched_bytes;
    uint64_t cut_offs;
};

engine_id engine_io_new_id(void) {
    engine_id id;
    uint8_t random[(sizeof id.string - 1) * 3 / 4];
    randombytes_buf(random, sizeof random);
    sodium_bin2base64(id.string, sizeof id.string, random, sizeof random,
                      sodium_base64_VARIANT_URLSAFE_NO_PADDING);
    return id;
}

static void wait_in(engine_session *self, list *timers, int64_t wait_ms) {
    self->due_ms = self->engine->site->core->now.steady_ms + wait_ms;
    list_append(timers, &self->in_timers);
}

static void await_ping(engine_session *self, size_t phase) {
    int64_t interval_ms = self->engine->site->settings->ping_interval_ms;
    self->owes_pong = false;
    wait_in(self, &self->engine->awaiting_ping[phase],
            interval_ms - interval_ms * (int64_t)phase / PHASES);
}

static void make_pending(engine_session *self) {
    if (!self->in_pending.next)
        list_append(&self->engine->pending, &self->in_pending);
}

void engine_io_await_upgrade(engine_session *self) {
    self->reports_upgrade = true;
    self->upgrade_due_ms = self->engine->site->core->now.steady_ms + UPGRADE_WAIT_MS;
    list_append(&self->engine->awaiting_upgrade, &self->in_upgrades);
}

void engine_io_end(engine_session *self) {
    self->is_ending = true;
    make_pending(self);
}

void engine_io_send(engine_session *self, um_text packet) {
    engine_io *engine = self->engine;
    if (self->is_ending)
        return;
    if (self->socket) {
        http_send(self->socket, packet, false);
        return;
    }
    bool is_short = engine->unfetched_bytes > UNFETCHED_BYTES_MAX;
    if (self->unfetched.size > (is_short ? UNFETCHED_BYTES_WHEN_SHORT : HTTP_UNSENT_BYTES_MAX)) {
        if (log_is_due(&engine->cut_offs))
            log_warning("cutting off a client with %zu bytes unfetched", self->unfetched.size);
        engine_io_end(self);
        return;
    }
    um_buffer_append(&self->unfetched, packet.data, packet.size);
    um_buffer_append_byte(&self->unfetched, PACKET_SEPARATOR);
    engine->unfetched_bytes += packet.size + 1;
    make_pending(self);
}

static void drop_unfetched(engine_session *self) {
    self->engine->unfetched_bytes -= self->unfetched.size;
    um_buffer_fini(&self->unfetched);
}

// With what is unfetched, or else with the packet `otherwise`, if there is one.
static void answer_poll(engine_session *self, char otherwise) {
    if (!self->poll || (self->unfetched.size == 0 && !otherwise))
        return;
    um_text body = self->unfetched.size > 0
                       ? (um_text){self->unfetched.data, self->unfetched.size - 1}
                       : (um_text){&otherwise, 1};
    http_respond(self->poll, 200, "text/plain; charset=UTF-8", body);
    self->poll = NULL;
    drop_unfetched(self);
}

static void drop_candidate(engine_session *self) {
    if (self->candidate)
        http_close_socket(self->candidate, HTTP_CLOSE_NORMAL);
    self->candidate = NULL;
    self->is_probed = false;
}

static void destroy_session(engine_session *self) {
    engine_io *engine = self->engine;
    self->is_ending = true;
    engine->application->ended(self->owner);
    answer_poll(self, PACKET_CLOSE);
    drop_unfetched(self);
    drop_candidate(self);
    if (self->socket)
        http_close_socket(self->socket, HTTP_CLOSE_NORMAL);
    address_release(&self->opener, HOLD_SESSION);
    table_remove(&engine->sessions, &self->link);
    list_remove(&self->in_timers);
    list_remove(&self->in_pending);
    list_remove(&self->in_upgrades);
    free(self);
}

static address_book *book_of(const engine_io *engine) {
    return &engine->site->core->addresses;
}

static void take_packet(engine_session *self, um_text packet) {
    switch (packet.size > 0 ? packet.data[0] : 0) {
    case PACKET_MESSAGE:
        self->engine->application->message(self->owner,
                                           (um_text){packet.data + 1, packet.size - 1});
        if (book_of(self->engine)->in_hand.is_exempt)
            address_release(&self->opener, HOLD_SESSION);
        break;
    case PACKET_PONG:
        // One that was not asked for would put off the heartbeat, and the checks made at it.
        if (self->owes_pong)
            await_ping(self, 0);
        break;
    case PACKET_NOOP:
    case PACKET_BINARY:
        break;
    case PACKET_CLOSE:
        answer_poll(self, PACKET_NOOP);
        engine_io_end(self);
        break;
    default:
        engine_io_end(self);
    }
}

static void send_handshake(engine_session *self) {
    web_site *site = self->engine->site;
    um_buffer *text = site_text(site);
    um_buffer_printf(text,
                     "0{\"sid\":\"%s\",\"upgrades\":[%s],\"pingInterval\":%" PRId64
                     ",\"pingTimeout\":%" PRId64 ",\"maxPayload\":%d}",
                     self->id.string, self->socket ? "" : "\"websocket\"",
                     site->settings->ping_interval_ms, site->settings->ping_timeout_ms,
                     HTTP_MESSAGE_BYTES_MAX);
    engine_io_send(self, um_buffer_text(text));
}

static engine_session *begin_session(engine_io *engine, http_connection *connection,
                                     const http_request *request) {
    address_book *book = book_of(engine);
    if (address_held(book->in_hand.sender, HOLD_SESSION) >= book->open_max) {
        site_refuse_address(connection, "This address has too many sessions open");
        return NULL;
    }
    if (engine->sessions.count >= SESSIONS_MAX) {
        http_respond_text(connection, 503, "The gateway has too many sessions open");
        return NULL;
    }
    engine_session *self = um_memory_new(1, sizeof *self);
    self->engine = engine;
    self->owner = engine->application->begin(engine->site, self, connection, request);
    if (!self->owner) {
        free(self);
        return NULL;
    }
    self->id = engine_io_new_id();
    self->opener = address_hold(book->in_hand.sender, HOLD_SESSION);
    table_insert(&engine->sessions, &self->link, self->id.string, strlen(self->id.string));
    await_ping(self, engine->sessions.count > CROWD_SESSIONS ? ++engine->last_phase % PHASES : 0);
    return self;
}

// --- WebSocket

static void complete_upgrade(engine_session *self) {
    self->socket = self->candidate;
    self->candidate = NULL;
    for (size_t at = 0; at < self->unfetched.size;) {
        const char *start = self->unfetched.data + at;
        const char *end = memchr(start, PACKET_SEPARATOR, self->unfetched.size - at);
        http_send(self->socket, (um_text){start, end - start}, false);
        at += end - start + 1;
    }
    drop_unfetched(self);
    answer_poll(self, PACKET_NOOP);
}

static void take_candidate_packet(engine_session *self, um_text packet) {
    if (um_text_equal(packet, um_text_of("2probe"))) {
        http_send(self->candidate, um_text_of("3probe"), false);
        // The client switches once its poll has come back.
        self->is_probed = true;
        answer_poll(self, PACKET_NOOP);
    } else if (packet.size == 1 && packet.data[0] == PACKET_UPGRADE) {
        complete_upgrade(self);
    } else {
        drop_candidate(self);
    }
}

static void on_socket_opened(void *session) {
    engine_session *self = session;
    if (self->socket)
        send_handshake(self);
}

static void on_socket_message(void *session, um_text packet, bool is_binary) {
    engine_session *self = session;
    if (self->is_ending || is_binary)
        return;
    if (self->socket)
        take_packet(self, packet);
    else
        take_candidate_packet(self, packet);
}

static void on_socket_gone(void *session) {
    engine_session *self = session;
    if (self->socket)
        engine_io_end(self);
    self->socket = self->candidate = NULL;
    self->is_probed = false;
}

// --- Requests

static bool refuse(engine_io *engine, http_connection *connection, engine_error error) {
    static const char *const messages[] = {
        [ERROR_TRANSPORT] = "Transport unknown",           [ERROR_SESSION] = "Session ID unknown",
        [ERROR_HANDSHAKE_METHOD] = "Bad handshake method", [ERROR_REQUEST] = "Bad request",
        [ERROR_VERSION] = "Unsupported protocol version",
    };
    um_buffer *text = site_text(engine->site);
    um_buffer_printf(text, "{\"code\":%d,\"message\":\"%s\"}", error, messages[error]);
    http_respond(connection, 400, JSON_TYPE, um_buffer_text(text));
    return false;
}

static engine_session *session_named(const engine_io *engine, const char *id) {
    table_link *link = table_find(&engine->sessions, id, strlen(id));
    return link ? UM_CONTAINER_OF(link, engine_session, link) : NULL;
}

bool engine_io_lets_through(const engine_io *self, const http_request *request, bool is_upgrade) {
    const engine_session *session = session_named(self, http_argument(request, "sid"));
    return session && (!is_upgrade || !session->opener);
}

// False once it has refused. `session` stays NULL for a handshake.
static bool find_session(engine_io *engine, http_connection *connection,
                         const http_request *request, const char *transport,
                         engine_session **session) {
    const char *id = http_argument(request, "sid");
    if (strcmp(http_argument(request, "transport"), transport) != 0)
        return refuse(engine, connection, ERROR_TRANSPORT);
    if (strcmp(http_argument(request, "EIO"), "4") != 0)
        return refuse(engine, connection, ERROR_VERSION);
    if (!*id)
        return request->method == HTTP_GET || refuse(engine, connection, ERROR_HANDSHAKE_METHOD);
    *session = session_named(engine, id);
    if (!*session || (*session)->is_ending)
        return refuse(engine, connection, ERROR_SESSION);
    if (!(*session)->opener)
        addresses_exempt(book_of(engine));
    return true;
}

static void close_at_once(void *connection) {
    http_close_socket(connection, HTTP_CLOSE_REFUSED);
}

static void ignore_loss(void *connection) {
    (void)connection;
}

void engine_io_upgrade(engine_io *self, http_connection *connection, const http_request *request) {
    static const http_listener listener = {on_socket_opened, on_socket_message, on_socket_gone};
    engine_session *session = NULL;
    if (!find_session(self, connection, request, "websocket", &session))
        return;
    if (session && (session->socket || session->candidate)) {
        // The protocol has a second WebSocket closed, where a poll would be refused.
        static const http_listener surplus = {.opened = close_at_once, .gone = ignore_loss};
        http_accept_socket(connection, &surplus, connection);
        return;
    }
    if (session && session->reports_upgrade) {
        session->reports_upgrade = false;
        list_remove(&session->in_upgrades);
        self->application->upgrading(session->owner, connection, request);
    }
    if (session)
        session->candidate = connection;
    else if ((session = begin_session(self, connection, request)) != NULL)
        session->socket = connection;
    if (session)
        http_accept_socket(connection, &listener, session);
}

// Packets may have been lost with it, so the client must start again.
static void on_poll_gone(void *session) {
    engine_session *self = session;
    self->poll = NULL;
    engine_io_end(self);
}

static void take_poll(engine_session *self, http_connection *connection) {
    static const http_listener listener = {.gone = on_poll_gone};
    self->poll = connection;
    answer_poll(self, self->is_probed ? PACKET_NOOP : 0);
    if (self->poll)
        http_hold(connection, &listener, self);
}

// The body's bytes and its first packet have been paid for. Each further one is a message of its
// own.
static void take_post(engine_session *self, http_connection *connection, um_text body) {
    address_book *book = book_of(self->engine);
    for (const char *start = body.data, *end = body.data + body.size; !self->is_ending;) {
        const char *separator = memchr(start, PACKET_SEPARATOR, end - start);
        take_packet(self, (um_text){start, (separator ? separator : end) - start});
        if (!separator)
            break;
        start = separator + 1;
        if (book->in_hand.sender && !addresses_begin_message(book, book->in_hand.sender, 0))
            engine_io_end(self);
    }
    if (self->is_ending &&
        (body.size == 0 || body.data[0] < PACKET_CLOSE || body.data[0] > PACKET_NOOP))
        refuse(self->engine, connection, ERROR_REQUEST);
    else
        http_respond_text(connection, 200, "ok");
}

void engine_io_request(engine_io *self, http_connection *connection, const http_request *request) {
    engine_session *session = NULL;
    http_add_header(connection, "Cache-Control", "no-store");
    if (!find_session(self, connection, request, "polling", &session))
        return;
    if (session && session->socket) {
        refuse(self, connection, ERROR_REQUEST);
        return;
    }
    if (!session) {
        session = begin_session(self, connection, request);
        if (!session)
            return;
        // For a proxy, which must bring the session's requests here even if it carries no cookie.
        http_add_header(connection, "Umpire-Session", session->id.string);
        send_handshake(session);
    }
    if (request->method == HTTP_POST) {
        take_post(session, connection, request->body);
    } else if (request->method == HTTP_GET && !session->poll) {
        take_poll(session, connection);
    } else {
        refuse(self, connection, ERROR_REQUEST);
        engine_io_end(session);
    }
}

// --- Timers

static engine_session *first_in(const list *timers) {
    return list_is_empty(timers) ? NULL : UM_CONTAINER_OF(timers->next, engine_session, in_timers);
}

static int64_t due_ms_of(const list *timers) {
    return first_in(timers) ? first_in(timers)->due_ms : INT64_MAX;
}

static void ping(engine_session *self) {
    engine_io *engine = self->engine;
    if (!engine->application->is_wanted(self->owner))
        engine_io_end(self);
    engine_io_send(self, (um_text){&(char){PACKET_PING}, 1});
    self->owes_pong = true;
    wait_in(self, &engine->awaiting_pong, engine->site->settings->ping_timeout_ms);
}

static list *next_to_ping(engine_io *self) {
    list *soonest = &self->awaiting_ping[0];
    for (size_t i = 1; i < PHASES; i++) {
        if (due_ms_of(&self->awaiting_ping[i]) < due_ms_of(soonest))
            soonest = &self->awaiting_ping[i];
    }
    return soonest;
}

// Returns when the next is due.
static int64_t end_upgrade_waits(engine_io *self, int64_t now_ms) {
    size_t ended = 0;
    LIST_EACH (link, &self->awaiting_upgrade) {
        engine_session *session = UM_CONTAINER_OF(link, engine_session, in_upgrades);
        if (session->upgrade_due_ms > now_ms || ended++ == SLICE_SESSIONS)
            return session->upgrade_due_ms;
        list_remove(link);
        if (!session->is_ending)
            self->application->not_upgrading(session->owner);
    }
    return INT64_MAX;
}

int64_t engine_io_work(engine_io *self) {
    int64_t now_ms = self->site->core->now.steady_ms;
    int64_t upgrade_ms = end_upgrade_waits(self, now_ms);
    list *to_ping = next_to_ping(self);
    for (size_t i = 0; i < SLICE_SESSIONS && due_ms_of(to_ping) <= now_ms; i++) {
        ping(first_in(to_ping));
        to_ping = next_to_ping(self);
    }
    for (size_t i = 0; i < SLICE_SESSIONS && due_ms_of(&self->awaiting_pong) <= now_ms; i++) {
        engine_session *silent = first_in(&self->awaiting_pong);
        list_remove(&silent->in_timers);
        engine_io_end(silent);
    }
    size_t served = 0;
    LIST_EACH (link, &self->pending) {
        if (served++ == SLICE_SESSIONS)
            return 0;
        engine_session *session = UM_CONTAINER_OF(link, engine_session, in_pending);
        list_remove(link);
        if (session->is_ending)
            destroy_session(session);
        else
            answer_poll(session, 0);
    }
    int64_t ping_ms = due_ms_of(to_ping), pong_ms = due_ms_of(&self->awaiting_pong);
    int64_t next_ms = ping_ms < pong_ms ? ping_ms : pong_ms;
    next_ms = upgrade_ms < next_ms ? upgrade_ms : next_ms;
    return next_ms > now_ms ? next_ms - now_ms : 0;
}

bool engine_io_has_unfetched(const engine_io *self) {
    return self->unfetched_bytes > 0;
}

engine_io *engine_io_new(web_site *site, const engine_application *application) {
    engine_io *self = um_memory_new(1, sizeof *self);
    self->site = site;
    self->application = application;
    table_init(&self->sessions);
    for (size_t i = 0; i < PHASES; i++)
        list_init(&self->awaiting_ping[i]);
    list_init(&self->awaiting_pong);
    list_init(&self->awaiting_upgrade);
    list_init(&self->pending);
    return self;
}

static void release_session(table_link *link) {
    destroy_session(UM_CONTAINER_OF(link, engine_session, link));
}

void engine_io_destroy(engine_io **self) {
    if (!*self)
        return;
    table_fini(&(*self)->sessions, release_session);
    free(*self);
    *self = NULL;
}
