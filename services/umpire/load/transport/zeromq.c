// Lines over ZeroMQ. libzmq dials again by itself; a monitor on each socket tells us that it had
// to, so that lost requests go again at once and not after a timeout. shared/client has neither
// that nor a send that cannot block.
#include "base/memory.h"
#include "codec/decode.h"
#include "poller.h"
#include "proto/limits.h"
#include "transport.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <zmq.h>

enum {
    DESCRIPTORS_PER_LINE = 4,
    RECONNECT_MS = 20,
    RECONNECT_MS_MAX = 200,
    QUEUE_FRAMES_MAX = 128 * 1024,
    // So that one busy line cannot starve the others, or the timers.
    REPLIES_PER_TURN_MAX = 256,
};

typedef struct {
    void *socket, *monitor;
    // A socket's descriptor signals only changes, and sending can swallow the signal.
    bool may_have_replies, may_have_events;
} zeromq_line;

typedef struct {
    load_transport base;
    load_route route;
    char endpoint[320];
    void *context;
    load_poller poller;
    arena *memory;
    um_writer writer;
    zeromq_line lines[LOAD_ZEROMQ_LINES_MAX];
} zeromq_transport;

static void set_option(void *socket, int name, int value) {
    ENSURE(zmq_setsockopt(socket, name, &value, sizeof value) == 0);
}

static void watch(zeromq_transport *self, void *socket, uint64_t tag) {
    int descriptor;
    size_t size = sizeof descriptor;
    ENSURE(zmq_getsockopt(socket, ZMQ_FD, &descriptor, &size) == 0);
    load_poller_watch(&self->poller, descriptor, EPOLLIN, tag);
}

static bool dial(zeromq_transport *self, size_t index) {
    zeromq_line *line = &self->lines[index];
    line->socket = zmq_socket(self->context, ZMQ_DEALER);
    line->monitor = zmq_socket(self->context, ZMQ_PAIR);
    if (!line->socket || !line->monitor)
        return false;
    // Nothing is kept for a gateway that is away.
    set_option(line->socket, ZMQ_IMMEDIATE, 1);
    set_option(line->socket, ZMQ_IPV6, strchr(self->route.host, ':') != NULL);
    set_option(line->socket, ZMQ_SNDHWM, QUEUE_FRAMES_MAX);
    set_option(line->socket, ZMQ_RCVHWM, QUEUE_FRAMES_MAX);
    set_option(line->socket, ZMQ_RECONNECT_IVL, RECONNECT_MS);
    set_option(line->socket, ZMQ_RECONNECT_IVL_MAX, RECONNECT_MS_MAX);
    int64_t frame_bytes_max = 2 * (int64_t)LIMIT_REPLY_BYTES;
    zmq_setsockopt(line->socket, ZMQ_MAXMSGSIZE, &frame_bytes_max, sizeof frame_bytes_max);
    char name[48];
    snprintf(name, sizeof name, "inproc://line-%zu", index);
    watch(self, line->socket, 2 * index);
    watch(self, line->monitor, 2 * index + 1);
    line->may_have_events = true;
    return zmq_socket_monitor(line->socket, name,
                              ZMQ_EVENT_HANDSHAKE_SUCCEEDED | ZMQ_EVENT_DISCONNECTED) == 0 &&
           zmq_connect(line->monitor, name) == 0 && zmq_connect(line->socket, self->endpoint) == 0;
}

// Every line was dialled at the start, since ZeroMQ has no handshake for a token to go in.
static void open_line(load_transport *base, size_t line, um_text token) {
    (void)base, (void)line, (void)token;
}

static bool send_request(load_transport *base, size_t index, const client_request *request) {
    zeromq_transport *self = CONTAINER_OF(base, zeromq_transport, base);
    um_text frame = load_request_encode(request, &self->writer);
    self->lines[index].may_have_replies = true;
    return zmq_send(self->lines[index].socket, frame.data, frame.size, ZMQ_DONTWAIT) >= 0;
}

// This and the next return whether there was anything.
static bool take_replies(zeromq_transport *self, zeromq_line *line) {
    const load_listener *listener = &self->route.listener;
    zmq_msg_t frame;
    zmq_msg_init(&frame);
    int taken = 0;
    for (; taken < REPLIES_PER_TURN_MAX; taken++) {
        if (zmq_msg_recv(&frame, line->socket, ZMQ_DONTWAIT) < 0) {
            line->may_have_replies = errno == EINTR;
            break;
        }
        problem ignored; // the request goes again when its reply is missed
        arena_clear(self->memory);
        const um_value *reply =
            decode(self->memory, (um_text){zmq_msg_data(&frame), zmq_msg_size(&frame)}, &ignored);
        if (um_get(reply, "status"))
            listener->on_reply(listener->context, reply);
    }
    zmq_msg_close(&frame);
    return taken > 0;
}

static bool take_events(zeromq_transport *self, size_t index) {
    const load_listener *listener = &self->route.listener;
    zeromq_line *line = &self->lines[index];
    bool has_taken = false;
    uint16_t event;
    // An event is two frames: its number and a value, and then an address.
    while (zmq_recv(line->monitor, &event, sizeof event, ZMQ_DONTWAIT) >= 0) {
        char address;
        zmq_recv(line->monitor, &address, 1, ZMQ_DONTWAIT);
        // Asking makes the socket notice its new connection, which a send may put off.
        int state;
        zmq_getsockopt(line->socket, ZMQ_EVENTS, &state, &(size_t){sizeof state});
        line->may_have_replies = has_taken = true;
        if (event == ZMQ_EVENT_DISCONNECTED)
            listener->on_lost(listener->context, index, "the connection was closed");
        else
            listener->on_open(listener->context, index, NULL);
    }
    line->may_have_events = false;
    return has_taken;
}

static bool take_waiting(zeromq_transport *self) {
    bool has_taken = false;
    for (size_t i = 0; i < self->route.line_count; i++) {
        if (self->lines[i].may_have_events)
            has_taken |= take_events(self, i);
        if (self->lines[i].may_have_replies)
            has_taken |= take_replies(self, &self->lines[i]);
    }
    return has_taken;
}

static void wait_for_lines(load_transport *base, int64_t until_us) {
    zeromq_transport *self = CONTAINER_OF(base, zeromq_transport, base);
    bool is_busy = take_waiting(self);
    size_t count = load_poller_wait(&self->poller, is_busy ? 0 : until_us);
    for (size_t i = 0; i < count; i++) {
        uint64_t tag = self->poller.events[i].data.u64;
        zeromq_line *line = &self->lines[tag / 2];
        *(tag % 2 ? &line->may_have_events : &line->may_have_replies) = true;
    }
    if (!is_busy)
        take_waiting(self);
}

static void destroy(load_transport *base) {
    zeromq_transport *self = CONTAINER_OF(base, zeromq_transport, base);
    for (size_t i = 0; i < self->route.line_count; i++) {
        if (self->lines[i].socket) {
            // Otherwise libzmq's thread can block on an event that nobody is left to read.
            zmq_socket_monitor(self->lines[i].socket, NULL, 0);
            zmq_close(self->lines[i].socket);
        }
        if (self->lines[i].monitor)
            zmq_close(self->lines[i].monitor);
    }
    while (zmq_ctx_term(self->context) != 0 && errno == EINTR)
        continue;
    load_poller_fini(&self->poller);
    arena_destroy(&self->memory);
    writer_fini(&self->writer);
    free(self);
}

load_transport *load_zeromq_new(const load_route *route, problem *why) {
    ENSURE(route->line_count <= LOAD_ZEROMQ_LINES_MAX);
    zeromq_transport *self = memory_new(1, sizeof *self);
    if (!load_poller_init(&self->poller, route->line_count * DESCRIPTORS_PER_LINE, why)) {
        free(self);
        return NULL;
    }
    self->base = (load_transport){open_line, send_request, wait_for_lines, destroy};
    self->route = *route;
    self->memory = arena_new();
    self->context = zmq_ctx_new();
    ENSURE(self->context && zmq_ctx_set(self->context, ZMQ_BLOCKY, 0) == 0);
    bool needs_brackets = strchr(route->host, ':') && route->host[0] != '[';
    snprintf(self->endpoint, sizeof self->endpoint,
             needs_brackets ? "tcp://[%s]:%d" : "tcp://%s:%d", route->host, route->port);
    for (size_t i = 0; i < route->line_count; i++) {
        if (!dial(self, i)) {
            problem_describe(why, "cannot connect to %s: %s", self->endpoint, zmq_strerror(errno));
            destroy(&self->base);
            return NULL;
        }
    }
    return &self->base;
}
