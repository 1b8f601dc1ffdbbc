#include "worker/links.h"

#include "base/clock.h"
#include "base/dev.h"
#include "base/log.h"
#include "base/process.h"
#include "client/dialer.h"
#include "codec/decode.h"
#include "codec/writer.h"
#include "proto/limits.h"
#include "proto/wire.h"
#include "store/node.h"
#include "umpire/base.h"
#include "worker/call.h"

#include <czmq.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/timerfd.h>

enum { QUEUED_MESSAGES_MAX = 1000, LINGER_MS = 500, CONNECT_TIMEOUT_MS = 1000 };
enum {
    // How often the names' answers are read, and how often until each has its first.
    FOLLOW_MS = 250,
    FOLLOW_AT_FIRST_MS = 10,
    // A host that vanishes closes nothing, and the kernel would try for a quarter of an hour.
    UNACKNOWLEDGED_MS_MAX = 20000,
};

typedef struct {
    zsock_t *socket;
    dialer *dialer;
    char *address;
    bool is_greeted, is_released;
    uint64_t rejections, refusals;
    int64_t rejected_until_ms;
} gateway_link;

struct gateway_links {
    gateway_link links[LINKS_MAX];
    size_t count, first_heard;
    resolver *names[UM_OPTION_VALUES_MAX];
    size_t name_count;
    const char *keys;
    uint64_t failures_to_dial;
    int64_t next_follow_ms, outage_ms;
    worker_status status;
    bool is_draining, was_woken;
    um_writer out;

    pthread_mutex_t lock; // held by the working thread, except while it works
    atomic_uint_fast64_t steps;
    watchdog watch;
    int alarm_fd; // wakes the watchdog for each beat
    ticker *thread;
};

// --- The watchdog

// Counted in beats and not in time, so that a process that was frozen does not think itself stuck.
// Falling silent lets the gateway re-send its jobs before their deadline.
enum { BEATS_UNTIL_SILENT = 4, BEATS_UNTIL_STUCK = 20, HEARTBEAT_LATE_MS = 20 };

watchdog_state watchdog_beat(watchdog *self, uint64_t steps) {
    self->beats_without_step = steps == self->steps_seen ? self->beats_without_step + 1 : 0;
    self->steps_seen = steps;
    if (self->beats_without_step >= BEATS_UNTIL_STUCK)
        return WATCHDOG_STUCK;
    return self->beats_without_step >= BEATS_UNTIL_SILENT ? WATCHDOG_SILENT : WATCHDOG_ALIVE;
}

void links_promise_heartbeat(gateway_links *self, int64_t at_ms) {
    int64_t left_ms = at_ms - clock_steady_ms();
    struct itimerspec beats = {.it_value =
                                   clock_timespec((left_ms > 0 ? left_ms : 0) + HEARTBEAT_LATE_MS),
                               .it_interval = clock_timespec(LIMIT_HEARTBEAT_MS)};
    UM_ENSURE(timerfd_settime(self->alarm_fd, 0, &beats, NULL) == 0);
}

static int64_t beat(void *links) {
    gateway_links *self = links;
    uint64_t rings;
    if (read(self->alarm_fd, &rings, sizeof rings) < 0 || pthread_mutex_trylock(&self->lock) != 0)
        return -1;
    if (dev_is_on() && process_is_traced())
        links_note_step(self);
    uint64_t steps = atomic_load_explicit(&self->steps, memory_order_relaxed);
    watchdog_state state = watchdog_beat(&self->watch, steps);
    if (state == WATCHDOG_ALIVE)
        links_heartbeat(self);
    if (state == WATCHDOG_STUCK) {
        log_error("a handler has not returned for %d ms", BEATS_UNTIL_STUCK * LIMIT_HEARTBEAT_MS);
        abort();
    }
    pthread_mutex_unlock(&self->lock);
    return -1;
}

void links_begin_work(gateway_links *self) {
    links_note_step(self);
    pthread_mutex_unlock(&self->lock);
}

void links_note_step(gateway_links *self) {
    atomic_fetch_add_explicit(&self->steps, 1, memory_order_relaxed);
}

void links_end_work(gateway_links *self) {
    pthread_mutex_lock(&self->lock);
}

// --- Connecting

static void close_link(gateway_link *link) {
    dialer_destroy(&link->dialer);
    zsock_destroy(&link->socket);
    free(link->address);
}

// On failure the address is tried again when the names are next read.
static void open_link(gateway_links *self, const char *address) {
    gateway_link link = {.address = um_memory_copy(address, strlen(address))};
    link.socket = zsock_new(ZMQ_DEALER);
    UM_ENSURE(link.socket != NULL);
    // Without this, messages would pile up for a gateway that is down, and arrive stale.
    zsock_set_immediate(link.socket, 1);
    zsock_set_sndhwm(link.socket, QUEUED_MESSAGES_MAX);
    zsock_set_linger(link.socket, LINGER_MS);
    zsock_set_connect_timeout(link.socket, CONNECT_TIMEOUT_MS);
    zsock_set_tcp_maxrt(link.socket, UNACKNOWLEDGED_MS_MAX);
    zsock_set_maxmsgsize(link.socket, WIRE_FRAME_BYTES_MAX);
    zsock_set_ipv6(link.socket, link.address[0] == '[');
    um_problem why;
    link.dialer = dialer_new(link.socket, address, self->keys, CURVE_WORKER, &why);
    if (link.dialer) {
        self->links[self->count++] = link;
        return;
    }
    if (log_is_due(&self->failures_to_dial))
        log_error("%s", why.text);
    close_link(&link);
}

static void note_outage(gateway_links *self, int64_t at_ms) {
    if (at_ms > self->outage_ms)
        self->outage_ms = at_ms;
}

int64_t links_outage_ms(const gateway_links *self) {
    return self->outage_ms;
}

static void tend_dialer(gateway_links *self, gateway_link *link) {
    for (dialer_event event; (event = dialer_next(link->dialer)) != DIALER_QUIET;) {
        // A gateway knows a worker by its connection, so a new one needs a new hello.
        if (event == DIALER_LOST) {
            if (link->is_greeted)
                note_outage(self, clock_wall_ms());
            link->is_greeted = false;
        } else if (event == DIALER_CONNECTED) {
            if (link->refusals > 0)
                log_info("the gateway at %s now lets this worker connect", link->address);
            link->refusals = 0;
        } else if (log_is_due(&link->refusals)) {
            log_error("cannot join the gateway at %s: %s", link->address,
                      dialer_trouble(link->dialer));
        }
    }
}

// A gateway that is still connected is kept, whatever the names say: it may hold players.
static void drop_departed(gateway_links *self, const gateway_addresses *listed) {
    for (size_t i = self->count; i-- > 0;) {
        gateway_link *link = &self->links[i];
        if (gateway_addresses_have(listed, link->address) || zsock_events(link->socket) != 0)
            continue;
        log_info("the gateway at %s has gone", link->address);
        close_link(link);
        *link = self->links[--self->count];
    }
}

static bool has_link(const gateway_links *self, const char *address) {
    for (size_t i = 0; i < self->count; i++) {
        if (strcmp(self->links[i].address, address) == 0)
            return true;
    }
    return false;
}

// False while some name has yet to be looked up.
static bool follow_names(gateway_links *self) {
    gateway_addresses listed = {0};
    bool has_all = true;
    for (size_t i = 0; i < self->name_count; i++)
        has_all &= resolver_collect(self->names[i], &listed);
    drop_departed(self, &listed);
    for (size_t i = 0; i < listed.count && self->count < LINKS_MAX; i++) {
        if (!has_link(self, listed.items[i]))
            open_link(self, listed.items[i]);
    }
    return has_all;
}

// Returns how long the caller may now wait. Only a first answer is worth waking for.
static int64_t follow_when_due(gateway_links *self, int64_t timeout_ms) {
    int64_t now_ms = clock_steady_ms();
    if (now_ms < self->next_follow_ms || self->is_draining)
        return timeout_ms;
    if (!follow_names(self))
        return timeout_ms < FOLLOW_AT_FIRST_MS ? timeout_ms : FOLLOW_AT_FIRST_MS;
    self->next_follow_ms = now_ms + FOLLOW_MS;
    return timeout_ms;
}

gateway_links *links_new(const um_option_list *addresses, const name_service *names,
                         const char *keys, um_problem *why) {
    if (keys && !curve_caller_check(keys, CURVE_WORKER, why))
        return NULL;
    gateway_links *self = um_memory_new(1, sizeof *self);
    self->keys = keys;
    pthread_mutex_init(&self->lock, NULL);
    pthread_mutex_lock(&self->lock);
    // Waiting out one silent Redis after another is slow, but is not being stuck.
    node_count_failures(&self->steps);
    self->alarm_fd = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK);
    links_promise_heartbeat(self, clock_next_beat_ms(LIMIT_HEARTBEAT_MS));
    self->thread = ticker_start_watching(self->alarm_fd, beat, self);
    while (self && self->name_count < addresses->count) {
        size_t at = self->name_count++;
        self->names[at] = resolver_new(addresses->values[at], names, why);
        if (!self->names[at])
            links_destroy(&self);
    }
    return self;
}

void links_destroy(gateway_links **self) {
    if (!*self)
        return;
    node_count_failures(NULL);
    ticker_stop(&(*self)->thread);
    close((*self)->alarm_fd);
    pthread_mutex_unlock(&(*self)->lock);
    pthread_mutex_destroy(&(*self)->lock);
    for (size_t i = 0; i < (*self)->count; i++)
        close_link(&(*self)->links[i]);
    for (size_t i = 0; i < (*self)->name_count; i++)
        resolver_destroy(&(*self)->names[i]);
    writer_fini(&(*self)->out);
    free(*self);
    *self = NULL;
}

worker_status *links_status(gateway_links *self) {
    return &self->status;
}

// --- Sending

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

static void put_handlers(um_writer *out, const um_handler *handlers, const um_pack *pack) {
    um_open_array(out, "handlers");
    for (const um_handler *each = handlers; each->name; each++) {
        if (!handler_is_served(each, pack))
            continue;
        um_open_map(out, NULL);
        um_put_int(out, "id", each->id);
        um_put_string(out, "name", each->name);
        um_put_int(out, "kind", each->kind);
        um_put_int(out, "flags", each->flags);
        um_put_int(out, "access", each->access);
        if (each->record.kind) {
            um_put_string(out, "record", each->record.key ? each->record.key : "");
            um_put_string(out, "recordKind", each->record.kind);
        }
        if (each->routed_by)
            um_put_string(out, "routedBy", each->routed_by);
        um_close(out);
    }
    um_close(out);
}

static bool has_greeting(const gateway_links *self, const gateway_link *link) {
    return !link->is_greeted && self->status.pack && !self->is_draining;
}

static void greet(gateway_links *self, gateway_link *link) {
    const worker_status *status = &self->status;
    char host[HOST_NAME_MAX + 1] = "";
    gethostname(host, sizeof host - 1);
    um_writer *out = open_message(self, WIRE_HELLO);
    um_put_int(out, NULL, WIRE_VERSION);
    um_put_int(out, NULL, (int64_t)status->credit);
    um_open_map(out, NULL);
    um_put_string(out, "service", status->service->name);
    um_put_int(out, "pid", getpid());
    um_put_string(out, "host", host);
    put_handlers(out, status->service->handlers, status->pack);
    um_open_map(out, "content");
    um_put_string(out, "id", um_pack_id(status->pack));
    um_put_int(out, "activatedMs", status->pack_activated_ms);
    um_put_value(out, "settings", um_get(um_pack_content(status->pack), "settings"));
    link->is_greeted = try_send(link, writer_finish(out));
}

void links_announce(gateway_links *self) {
    for (size_t i = 0; i < self->count; i++)
        self->links[i].is_greeted = false;
}

bool links_heartbeat(gateway_links *self) {
    const worker_status *status = &self->status;
    um_writer *out = open_message(self, WIRE_HEARTBEAT);
    um_put_int(out, NULL, (int64_t)status->credit);
    um_open_map(out, NULL);
    um_put_int(out, "served", (int64_t)status->served);
    um_put_int(out, "batches", (int64_t)status->batches);
    um_put_int(out, "conflicts", (int64_t)status->conflicts);
    um_put_int(out, "handlerUs", status->handler_us);
    um_put_int(out, "busyUs", status->busy_us);
    um_put_int(out, "runnableUs", process_runnable_us());
    um_text message = writer_finish(out);
    bool is_heard = false;
    for (size_t i = 0; status->pack && i < self->count; i++) {
        gateway_link *link = &self->links[i];
        is_heard |= try_send(link, message) && clock_steady_ms() >= link->rejected_until_ms;
    }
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

// --- Receiving

static const um_value *read_message(gateway_link *link, um_arena *memory, bool *is_empty) {
    zmq_msg_t frame;
    zmq_msg_init(&frame);
    *is_empty = zmq_msg_recv(&frame, zsock_resolve(link->socket), ZMQ_DONTWAIT) < 0;
    um_text bytes = um_arena_copy(memory, (um_text){zmq_msg_data(&frame), zmq_msg_size(&frame)});
    zmq_msg_close(&frame);
    um_problem why;
    return *is_empty ? NULL : decode(memory, bytes, &why);
}

// Each heartbeat leads to another hello, so a rejection that still stands is soon repeated.
static void note_rejection(gateway_link *link, um_text reason) {
    link->rejected_until_ms = clock_steady_ms() + LIMIT_SILENCE_MS;
    if (log_is_due(&link->rejections))
        log_error("the gateway at %s will not use this worker: %.*s", link->address,
                  UM_PRINT(reason));
}

// Reads up to the next batch, and returns it, or NULL when nothing more is waiting.
static const um_value *read_link(gateway_link *link, um_arena *memory) {
    for (bool is_empty = false; !is_empty;) {
        const um_value *message = read_message(link, memory, &is_empty);
        int64_t kind = um_int(um_at(message, 0), 0);
        if (kind == WIRE_BATCH)
            return message;
        if (kind == WIRE_WHO)
            link->is_greeted = false;
        else if (kind == WIRE_RELEASED)
            link->is_released = true;
        else if (kind == WIRE_REJECTED)
            note_rejection(link, um_string(um_at(message, 1)));
    }
    return NULL;
}

size_t links_receive(gateway_links *self, um_arena *memory, int wake_fd, int64_t timeout_ms,
                     link_batch *batches) {
    self->was_woken = false;
    timeout_ms = follow_when_due(self, timeout_ms);
    // The sockets, their dialers, and `wake_fd`.
    zmq_pollitem_t items[2 * LINKS_MAX + 1], *dialers = items + self->count;
    for (size_t i = 0; i < self->count; i++) {
        // A link turns writable when it connects, which is the moment to say hello.
        short events = has_greeting(self, &self->links[i]) ? ZMQ_POLLIN | ZMQ_POLLOUT : ZMQ_POLLIN;
        items[i] =
            (zmq_pollitem_t){.socket = zsock_resolve(self->links[i].socket), .events = events};
        const dialer *each = self->links[i].dialer;
        dialers[i] = (zmq_pollitem_t){.fd = dialer_descriptor(each), .events = ZMQ_POLLIN};
        timeout_ms = dialer_wait_ms(each, timeout_ms);
    }
    dialers[self->count] = (zmq_pollitem_t){.fd = wake_fd, .events = ZMQ_POLLIN};
    if (zmq_poll(items, 2 * (int)self->count + 1, timeout_ms) < 0)
        return 0;
    self->was_woken = dialers[self->count].revents != 0;

    // Gateways take turns to come first, since a slow job leaves time for no other.
    size_t batch_count = 0;
    self->first_heard++;
    for (size_t turn = 0; turn < self->count; turn++) {
        size_t i = (self->first_heard + turn) % self->count;
        gateway_link *link = &self->links[i];
        if (dialers[i].revents || dialer_wait_ms(link->dialer, 1) == 0)
            tend_dialer(self, link);
        const um_value *batch = items[i].revents & ZMQ_POLLIN ? read_link(link, memory) : NULL;
        if (batch) {
            batches[batch_count++] = (link_batch){i, batch};
            note_outage(self, um_int(um_at(batch, 4), 0));
        }
        if (has_greeting(self, link))
            greet(self, link);
    }
    return batch_count;
}

bool links_were_woken(const gateway_links *self) {
    return self->was_woken;
}
