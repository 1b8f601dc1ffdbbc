#include "worker/links.h"

#include "base/log.h"
#include "base/memory.h"
#include "codec/decode.h"
#include "codec/writer.h"
#include "proto/wire.h"

#include <czmq.h>

enum { QUEUED_MESSAGES_MAX = 1000, LINGER_MS = 500, CONNECT_TIMEOUT_MS = 1000 };

typedef struct {
    zsock_t *socket;
    char *address;
    bool is_greeted, is_released;
    uint64_t rejections;
} gateway_link;

struct gateway_links {
    gateway_link links[LINKS_MAX];
    size_t count, first_heard;
    worker_standing standing;
    bool is_draining;
    um_writer out;
};

static bool open_link(gateway_link *link, um_text address, problem *why) {
    link->address = memory_copy(address.data, address.size);
    link->socket = zsock_new(ZMQ_DEALER);
    ENSURE(link->socket != NULL);
    // Without this, messages would pile up for a gateway that is down, and arrive stale.
    zsock_set_immediate(link->socket, 1);
    zsock_set_sndhwm(link->socket, QUEUED_MESSAGES_MAX);
    zsock_set_linger(link->socket, LINGER_MS);
    zsock_set_connect_timeout(link->socket, CONNECT_TIMEOUT_MS);
    zsock_set_maxmsgsize(link->socket, WIRE_FRAME_BYTES_MAX);
    zsock_set_ipv6(link->socket, link->address[0] == '[');
    const char *colon = strrchr(link->address, ':');
    int outcome =
        colon && !strchr(colon, ']')
            ? zsock_connect(link->socket, "tcp://%s", link->address)
            : zsock_connect(link->socket, "tcp://%s:%d", link->address, WIRE_DEFAULT_PORT);
    return outcome == 0 || problem_set(why, "--gateway '%s' is not HOST:PORT", link->address);
}

gateway_links *links_new(const option_list *addresses, problem *why) {
    gateway_links *self = memory_new(1, sizeof *self);
    while (self && self->count < addresses->count) {
        size_t at = self->count++;
        if (!open_link(&self->links[at], addresses->values[at], why))
            links_destroy(&self);
    }
    return self;
}

void links_destroy(gateway_links **self) {
    if (!*self)
        return;
    for (size_t i = 0; i < (*self)->count; i++) {
        zsock_destroy(&(*self)->links[i].socket);
        free((*self)->links[i].address);
    }
    writer_fini(&(*self)->out);
    free(*self);
    *self = NULL;
}

worker_standing *links_standing(gateway_links *self) {
    return &self->standing;
}

static bool try_send(gateway_link *link, um_text message) {
    bool is_sent =
        zmq_send(zsock_resolve(link->socket), message.data, message.size, ZMQ_DONTWAIT) >= 0;
    link->is_greeted = link->is_greeted && is_sent;
    return is_sent;
}

void links_send(gateway_links *self, size_t link, um_text message) {
    try_send(&self->links[link], message);
}

void links_send_to_all(gateway_links *self, um_text message) {
    for (size_t i = 0; i < self->count; i++)
        try_send(&self->links[i], message);
}

static um_writer *open_message(gateway_links *self, wire_kind kind) {
    writer_clear(&self->out);
    um_open_array(&self->out, NULL);
    um_put_int(&self->out, NULL, kind);
    return &self->out;
}

static void put_handlers(um_writer *out, const um_handler *handlers) {
    um_open_array(out, "handlers");
    for (const um_handler *each = handlers; each->name; each++) {
        um_open_map(out, NULL);
        um_put_int(out, "id", each->id);
        um_put_string(out, "name", each->name);
        um_put_int(out, "kind", each->kind);
        um_put_int(out, "flags", each->flags);
        um_close(out);
    }
    um_close(out);
}

static bool has_greeting(const gateway_links *self, const gateway_link *link) {
    return !link->is_greeted && self->standing.pack && !self->is_draining;
}

static void greet(gateway_links *self, gateway_link *link) {
    const worker_standing *standing = &self->standing;
    char host[HOST_NAME_MAX + 1] = "";
    gethostname(host, sizeof host - 1);
    um_writer *out = open_message(self, WIRE_HELLO);
    um_put_int(out, NULL, WIRE_VERSION);
    um_put_int(out, NULL, (int64_t)standing->credit);
    um_open_map(out, NULL);
    um_put_string(out, "service", standing->service->name);
    um_put_int(out, "pid", getpid());
    um_put_string(out, "host", host);
    put_handlers(out, standing->service->handlers);
    um_open_map(out, "content");
    um_put_string(out, "id", um_pack_id(standing->pack));
    um_put_int(out, "activatedMs", standing->pack_activated_ms);
    um_put_value(out, "settings", um_get(um_pack_content(standing->pack), "settings"));
    link->is_greeted = try_send(link, writer_finish(out));
}

void links_announce(gateway_links *self) {
    for (size_t i = 0; i < self->count; i++)
        self->links[i].is_greeted = false;
}

bool links_heartbeat(gateway_links *self) {
    const worker_standing *standing = &self->standing;
    um_writer *out = open_message(self, WIRE_HEARTBEAT);
    um_put_int(out, NULL, (int64_t)standing->credit);
    um_open_map(out, NULL);
    um_put_int(out, "served", (int64_t)standing->served);
    um_put_int(out, "batches", (int64_t)standing->batches);
    um_put_int(out, "conflicts", (int64_t)standing->conflicts);
    um_text message = writer_finish(out);
    bool is_heard = false;
    for (size_t i = 0; standing->pack && i < self->count; i++)
        is_heard |= try_send(&self->links[i], message);
    return is_heard;
}

void links_drain(gateway_links *self) {
    self->is_draining = true;
    um_text message = writer_finish(open_message(self, WIRE_DRAIN));
    for (size_t i = 0; i < self->count; i++)
        self->links[i].is_released = !try_send(&self->links[i], message);
}

bool links_are_released(const gateway_links *self) {
    for (size_t i = 0; i < self->count; i++) {
        if (!self->links[i].is_released)
            return false;
    }
    return true;
}

static const um_value *read_message(gateway_link *link, arena *memory, bool *is_empty) {
    zmq_msg_t frame;
    zmq_msg_init(&frame);
    *is_empty = zmq_msg_recv(&frame, zsock_resolve(link->socket), ZMQ_DONTWAIT) < 0;
    um_text bytes = arena_copy(memory, (um_text){zmq_msg_data(&frame), zmq_msg_size(&frame)});
    zmq_msg_close(&frame);
    problem why;
    return *is_empty ? NULL : decode(memory, bytes, &why);
}

// Reads up to the next batch, and returns it, or NULL when nothing more is waiting.
static const um_value *read_link(gateway_link *link, arena *memory) {
    for (bool is_empty = false; !is_empty;) {
        const um_value *message = read_message(link, memory, &is_empty);
        int64_t kind = um_int(um_at(message, 0), 0);
        if (kind == WIRE_BATCH)
            return message;
        if (kind == WIRE_WHO)
            link->is_greeted = false;
        else if (kind == WIRE_RELEASED)
            link->is_released = true;
        else if (kind == WIRE_REJECTED && log_is_due(&link->rejections))
            log_error("the gateway at %s will not use this worker: %.*s", link->address,
                      UM_PRINT(um_string(um_at(message, 1))));
    }
    return NULL;
}

size_t links_receive(gateway_links *self, arena *memory, int wake_fd, int64_t timeout_ms,
                     link_batch *batches) {
    zmq_pollitem_t items[LINKS_MAX + 1];
    for (size_t i = 0; i < self->count; i++) {
        // A link turns writable when it connects, which is the moment to say hello.
        short events = has_greeting(self, &self->links[i]) ? ZMQ_POLLIN | ZMQ_POLLOUT : ZMQ_POLLIN;
        items[i] =
            (zmq_pollitem_t){.socket = zsock_resolve(self->links[i].socket), .events = events};
    }
    items[self->count] = (zmq_pollitem_t){.fd = wake_fd, .events = ZMQ_POLLIN};
    if (zmq_poll(items, (int)self->count + 1, timeout_ms) <= 0)
        return 0;

    // Gateways take turns to come first, since a slow job leaves time for no other.
    size_t batch_count = 0;
    self->first_heard++;
    for (size_t turn = 0; turn < self->count; turn++) {
        size_t i = (self->first_heard + turn) % self->count;
        gateway_link *link = &self->links[i];
        const um_value *batch = items[i].revents & ZMQ_POLLIN ? read_link(link, memory) : NULL;
        if (batch)
            batches[batch_count++] = (link_batch){i, batch};
        if (has_greeting(self, link))
            greet(self, link);
    }
    return batch_count;
}
