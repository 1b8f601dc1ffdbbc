// The life of each connection: its input, output, deadline and end. Owners only queue output and
// set flags. pool_work acts on those once in each turn of the loop, and it alone frees a
// connection.
#include "connection.h"

#include "base/log.h"

#include <stdlib.h>

enum {
    // A WebSocket is pinged when it has been quiet for half of this.
    SOCKET_SILENCE_SECONDS = 60,
    // Closing with input unread sends a reset, which can overtake the last response.
    LINGER_MS = 2000,
    // So that a broadcast, a round of pings or a crowd that leaves does not hold up requests. It
    // keeps up with the core's slices of a broadcast, which would otherwise pile up here.
    UNHURRIED_PER_TURN = 256,
    // In the search for the one that buffers most. Any of them has over half as much as that one.
    COMPARED_MAX = 512,
    EXPIRIES_PER_TURN = 64,
    // Output this soon after input is taken for a reply.
    REPLY_MS = 250,
    // Reads of less that finish no message are waste, but for a few with each message.
    TRICKLE_BYTES = 256,
    TRICKLES_FREE = 3,
};

static int64_t now_ms(const http_pool *pool) {
    return pool->settings.addresses->now->steady_ms;
}

static void read_clock(const http_pool *pool) {
    pool->settings.read_clock(pool->settings.context);
}

static bool has_output(const http_connection *self) {
    return connection_unsent(self) > 0 || self->file_bytes_left > 0;
}

// --- Scheduling, and the limit on all buffers

static void enqueue(http_connection *self) {
    http_pool *pool = self->pool;
    if (list_is_empty(&pool->urgent) && list_is_empty(&pool->unhurried))
        pool->transport.wake(pool->transport.context);
    bool may_be_reply = !self->has_ended_input && now_ms(pool) - self->heard_ms <= REPLY_MS;
    if (self->is_cut_off || !self->is_socket || may_be_reply)
        list_append(&pool->urgent, &self->in_work);
    else if (!self->in_work.next)
        list_append(&pool->unhurried, &self->in_work);
}

static void set_buffered(http_connection *self, size_t bytes) {
    http_pool *pool = self->pool;
    if (bytes == self->buffered_bytes)
        return;
    pool->buffered_bytes += bytes - self->buffered_bytes;
    self->buffered_bytes = bytes;
    if (bytes > 0)
        list_append(&pool->by_size[SIZE_CLASSES - 1 - __builtin_clzll(bytes)], &self->in_sizes);
    else
        list_remove(&self->in_sizes);
}

void connection_cut_off(http_connection *self) {
    if (self->is_cut_off)
        return;
    self->is_cut_off = self->is_closing = true;
    self->resets = has_output(self);
    set_buffered(self, 0);
    enqueue(self);
}

static http_connection *most_buffered(http_pool *pool) {
    list *largest = &pool->by_size[SIZE_CLASSES - 1];
    while (list_is_empty(largest))
        largest--;
    http_connection *most = UM_CONTAINER_OF(largest->next, http_connection, in_sizes);
    list *link = largest->next;
    for (int i = 0; i < COMPARED_MAX && link != largest; i++, link = link->next) {
        http_connection *each = UM_CONTAINER_OF(link, http_connection, in_sizes);
        most = each->buffered_bytes > most->buffered_bytes ? each : most;
    }
    return most;
}

static void count_buffers(http_connection *self) {
    http_pool *pool = self->pool;
    if (self->is_cut_off)
        return;
    set_buffered(self, self->outgoing.capacity + self->unparsed.capacity +
                           frames_memory_bytes(self) +
                           (self->parser ? parser_memory_bytes(self->parser) : 0));
    while (pool->buffered_bytes > HTTP_BUFFERED_BYTES_MAX) {
        if (log_is_due(&pool->cut_offs))
            log_warning("connections hold over %d bytes; cutting off the one with most",
                        HTTP_BUFFERED_BYTES_MAX);
        connection_cut_off(most_buffered(pool));
    }
}

void connection_schedule(http_connection *self) {
    enqueue(self);
    count_buffers(self);
}

void connection_disown(http_connection *self) {
    const http_listener *listener = self->listener;
    self->listener = NULL;
    if (listener)
        listener->gone(self->owner);
}

// --- Deadlines

static wait_kind wait_of(const http_connection *self) {
    if (self->has_ended_output)
        return WAIT_HANG_UP;
    if (self->is_socket && !self->is_closing)
        return frames_is_mid_message(self) ? WAIT_INPUT : self->is_pinged ? WAIT_PONG : WAIT_QUIET;
    if (has_output(self))
        return WAIT_READER;
    if (self->owes_response)
        return WAIT_NONE;
    return self->parser || !self->has_served ? WAIT_INPUT : WAIT_REQUEST;
}

static int64_t length_ms(const http_pool *pool, wait_kind wait) {
    switch (wait) {
    case WAIT_REQUEST:
        return (int64_t)pool->settings.keep_alive_seconds * 1000;
    case WAIT_QUIET:
    case WAIT_PONG:
        return (int64_t)SOCKET_SILENCE_SECONDS * 1000 / 2;
    case WAIT_HANG_UP:
        return LINGER_MS;
    default:
        return (int64_t)pool->settings.stall_seconds * 1000;
    }
}

void connection_restart_wait(http_connection *self) {
    self->wait = WAIT_NONE;
    list_remove(&self->in_waits);
}

static void update_wait(http_connection *self) {
    wait_kind wait = wait_of(self);
    if (wait == self->wait)
        return;
    self->wait = wait;
    self->deadline_ms = now_ms(self->pool) + length_ms(self->pool, wait);
    list_append(&self->pool->waits[wait], &self->in_waits);
}

static http_connection *next_to_expire(const http_pool *self) {
    http_connection *next = NULL;
    for (int wait = WAIT_NONE + 1; wait < WAIT_KINDS; wait++) {
        if (list_is_empty(&self->waits[wait]))
            continue;
        http_connection *first = UM_CONTAINER_OF(self->waits[wait].next, http_connection, in_waits);
        next = next && next->deadline_ms <= first->deadline_ms ? next : first;
    }
    return next;
}

int64_t pool_deadline_ms(const http_pool *self) {
    const http_connection *next = next_to_expire(self);
    return next ? next->deadline_ms : INT64_MAX;
}

void pool_expire(http_pool *self) {
    read_clock(self);
    for (int i = 0; i < EXPIRIES_PER_TURN && pool_deadline_ms(self) <= now_ms(self); i++) {
        http_connection *due = next_to_expire(self);
        bool is_quiet = due->wait == WAIT_QUIET, has_changed = due->wait != wait_of(due);
        connection_restart_wait(due);
        if (has_changed)
            enqueue(due);
        else if (is_quiet)
            frames_ping(due);
        else
            connection_cut_off(due);
    }
}

// --- Input

// What it leaves of `input` has to wait. `since_ms` is 0 if that has not been kept waiting.
static void parse(http_connection *self, um_text *input, int64_t since_ms) {
    stall_watch *stall = self->pool->settings.stall;
    stall->held_since_ms = since_ms;
    if (!self->is_socket)
        exchange_receive(self, input);
    if (self->is_socket && !self->is_closing)
        frames_receive(self, *input);
    stall->held_since_ms = 0;
    if (self->is_socket || self->is_closing)
        input->size = 0;
}

static void end_input(http_connection *self) {
    self->has_hung_up = self->has_ended_input = self->closes_after = true;
    if (self->owes_response)
        return;
    self->is_closing = true;
    connection_disown(self);
    // It may wait some turns to be closed, and its end would be read again in each.
    if (self->is_socket)
        self->pool->transport.watch(self->link, self->watched = 0);
}

static void charge_trickle(http_connection *self) {
    if (self->trickles < TRICKLES_FREE)
        self->trickles++;
    else if (!meter_waste(self, 1))
        connection_cut_off(self);
}

static void take_input(http_connection *self, um_text bytes) {
    http_pool *pool = self->pool;
    uint64_t charges = pool->charges;
    um_text rest = bytes;
    int64_t since_ms = self->backlog_since_ms;
    parse(self, &rest, since_ms);
    if (rest.size > 0) {
        um_buffer_append(&self->unparsed, rest.data, rest.size);
        since_ms = since_ms ? since_ms : stall_arrival_ms(pool->settings.stall);
        self->unparsed_since_ms = since_ms;
    }
    bool is_drained = bytes.size < HTTP_READ_BYTES;
    self->backlog_since_ms = !is_drained ? since_ms : rest.size > 0 ? now_ms(pool) : 0;
    if (charges == pool->charges && bytes.size < TRICKLE_BYTES && !self->is_closing)
        charge_trickle(self);
}

void connection_receive(http_connection *self, um_text bytes) {
    read_clock(self->pool);
    self->heard_ms = now_ms(self->pool);
    if (bytes.size == 0)
        end_input(self);
    else if (!self->is_closing && self->unparsed.size > 0)
        um_buffer_append(&self->unparsed, bytes.data, bytes.size);
    else if (!self->is_closing)
        take_input(self, bytes);
    else if (!meter_waste(self, 1))
        connection_cut_off(self);
    connection_schedule(self);
}

static void parse_held_input(http_connection *self) {
    um_buffer *held = &self->unparsed;
    um_text rest = {held->data + self->unparsed_taken, held->size - self->unparsed_taken};
    parse(self, &rest, self->unparsed_since_ms);
    self->unparsed_taken = held->size - rest.size;
    if (rest.size > 0)
        return;
    um_buffer_fini(held);
    self->unparsed_taken = 0;
}

void connection_notice_hang_up(http_connection *self) {
    self->has_hung_up = true;
    enqueue(self);
}

// --- Output

void connection_notice_room(http_connection *self) {
    if (self->wait == WAIT_READER)
        connection_restart_wait(self);
    enqueue(self);
}

void connection_write(http_connection *self) {
    um_buffer *out = &self->outgoing;
    size_t unsent = connection_unsent(self);
    if (unsent == 0 || self->is_cut_off)
        return;
    ssize_t taken =
        self->pool->transport.write(self->link, (um_text){out->data + self->outgoing_sent, unsent});
    if (taken < 0)
        connection_cut_off(self);
    if (taken <= 0)
        return;
    if (self->wait == WAIT_READER)
        connection_restart_wait(self);
    self->outgoing_sent += (size_t)taken;
    unsent -= (size_t)taken;
    if (self->outgoing_sent <= unsent)
        return;
    memmove(out->data, out->data + self->outgoing_sent, unsent);
    out->size = unsent;
    self->outgoing_sent = 0;
    if (unsent == 0)
        um_buffer_fini(out);
}

// --- Each turn's work

static void destroy(http_connection *self) {
    http_pool *pool = self->pool;
    connection_cut_off(self);
    connection_disown(self);
    pool->has_called_owner = true;
    meter_close(self, self->message.size + exchange_unpaid_bytes(self));
    exchange_fini(self);
    frames_fini(self);
    um_buffer_fini(&self->unparsed);
    um_buffer_fini(&self->outgoing);
    list_remove(&self->in_pool);
    list_remove(&self->in_work);
    list_remove(&self->in_waits);
    pool->transport.close(self->link, self->resets);
    free(self);
}

static void update_watch(http_connection *self) {
    const http_transport *transport = &self->pool->transport;
    int events = has_output(self) ? WATCH_ROOM : 0;
    if (self->unparsed.size > 0) {
        events |= self->has_hung_up ? 0 : WATCH_HANG_UP;
    } else if (!self->has_ended_input) {
        events |= WATCH_INPUT;
        if (self->backlog_since_ms && !transport->has_input(self->link))
            self->backlog_since_ms = 0;
    }
    if (events != self->watched)
        transport->watch(self->link, events);
    self->watched = events;
}

static void attend(http_connection *self) {
    // NOLINTNEXTLINE(clang-analyzer-unix.Malloc): a connection is unlinked before it is freed.
    if (self->unparsed.size > 0)
        parse_held_input(self);
    // A hang-up looks like a half-close, and what a poll's response carries must not be lost.
    if (self->has_hung_up && self->owes_response && self->method == HTTP_GET)
        connection_cut_off(self);
    exchange_read_file(self);
    connection_write(self);
    count_buffers(self);
    list_remove(&self->in_work);
    bool is_over = self->is_closing && !has_output(self);
    if (self->is_cut_off || (is_over && self->has_ended_input)) {
        destroy(self);
        return;
    }
    if (is_over && !self->has_ended_output) {
        self->has_ended_output = true;
        self->pool->transport.end_output(self->link);
    }
    update_wait(self);
    if (self->wait == WAIT_REQUEST)
        meter_end_request(self);
    update_watch(self);
    if (self->unparsed.size > 0 && (self->is_closing || exchange_is_ready(self)))
        enqueue(self);
}

bool pool_work(http_pool *self) {
    if (list_is_empty(&self->urgent) && list_is_empty(&self->unhurried))
        return false;
    read_clock(self);
    self->has_called_owner = false;
    for (int i = 0; i < UNHURRIED_PER_TURN && !list_is_empty(&self->unhurried); i++)
        list_append(&self->urgent, self->unhurried.next);
    // Whatever is scheduled from here on goes behind the mark, and waits for the next turn.
    list_append(&self->urgent, &self->mark);
    while (self->urgent.next != &self->mark)
        attend(UM_CONTAINER_OF(self->urgent.next, http_connection, in_work));
    list_remove(&self->mark);
    return self->has_called_owner || !list_is_empty(&self->urgent) ||
           !list_is_empty(&self->unhurried);
}

// --- Beginnings and ends

http_connection *connection_new(http_pool *pool, void *link, const struct in6_addr *peer) {
    read_clock(pool);
    http_connection *self = um_memory_new(1, sizeof *self);
    self->pool = pool;
    self->link = link;
    self->peer_address = self->address = *peer;
    self->is_proxy = network_list_has(pool->settings.proxies, peer);
    self->file_fd = -1;
    self->watched = WATCH_INPUT;
    if (!self->is_proxy && !meter_admit(self)) {
        free(self);
        return NULL;
    }
    list_append(&pool->connections, &self->in_pool);
    update_wait(self);
    return self;
}

http_pool *pool_new(const http_settings *settings, const http_transport *transport) {
    http_pool *self = um_memory_new(1, sizeof *self);
    self->settings = *settings;
    self->transport = *transport;
    list_init(&self->connections);
    list_init(&self->urgent);
    list_init(&self->unhurried);
    for (int wait = 0; wait < WAIT_KINDS; wait++)
        list_init(&self->waits[wait]);
    for (int size = 0; size < SIZE_CLASSES; size++)
        list_init(&self->by_size[size]);
    return self;
}

// A waiting poll is dropped and not answered, since some clients take Engine.IO's own `close` to
// mean that they should not come back.
static void dismiss(http_connection *self) {
    if (self->is_closing)
        return;
    if (self->is_socket) {
        frames_fail(self, HTTP_CLOSE_GOING_AWAY);
    } else if (has_output(self)) {
        self->is_closing = true;
        self->owes_response = false;
        connection_disown(self);
        enqueue(self);
    } else {
        connection_cut_off(self);
    }
}

void pool_dismiss(http_pool *self) {
    LIST_EACH (link, &self->connections)
        dismiss(UM_CONTAINER_OF(link, http_connection, in_pool));
}

bool pool_is_empty(const http_pool *self) {
    return list_is_empty(&self->connections);
}

void pool_destroy(http_pool **self) {
    if (!*self)
        return;
    LIST_EACH (link, &(*self)->connections) {
        http_connection *each = UM_CONTAINER_OF(link, http_connection, in_pool);
        connection_write(each);
        destroy(each);
    }
    frame_codec_destroy(&(*self)->writer);
    frame_codec_destroy(&(*self)->spare_reader);
    free(*self);
    *self = NULL;
}
