#include "support/crowd.h"

#include "codec/writer.h"
#include "proto/handlers.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <zmq.h>

enum {
    STEP_MS = 10,
    // Within a request's deadline, so that its copies race each other.
    SILENCE_MS = 3000,
    PAUSE_MS = 250,
    PAYLOAD_BYTES = 256,
};

typedef struct {
    const char *uuid, *token;
    int handler_id; // of the open request, or 0
    char payload[PAYLOAD_BYTES], request_id[48];
    size_t requests, sends;
    int64_t send_at_ms;
} member;

struct crowd {
    cluster *owner;
    client *connections[CLUSTER_GATEWAYS_MAX];
    size_t gateway_count, count, waiting;
    member *members;
    um_text client_version;
    int64_t retries;
    crowd_listener *listener;
    void *context;
};

static void send_copy(crowd *self, member *sender) {
    um_arena *memory = um_arena_new();
    um_writer payload = {0}, frame = {0};
    um_problem why;
    const um_value *fields = um_json_parse(memory, um_text_of(sender->payload), &why);
    if (!fields)
        fail_msg("%s in %s", why.text, sender->payload);
    um_put_value(&payload, NULL, fields);
    um_text bytes = client_encode(
        &(client_request){sender->handler_id, self->client_version, um_text_of(sender->token),
                          um_text_of(sender->request_id), writer_finish(&payload)},
        &frame);
    UM_ENSURE(self->gateway_count > 0);
    client *connection = self->connections[sender->sends++ % self->gateway_count];
    bool is_sent = zmq_send(client_socket(connection), bytes.data, bytes.size, ZMQ_DONTWAIT) >= 0;
    sender->send_at_ms = clock_steady_ms() + (is_sent ? SILENCE_MS : STEP_MS);
    writer_fini(&frame);
    writer_fini(&payload);
    um_arena_destroy(&memory);
}

void crowd_send(crowd *self, size_t player, int handler_id, const char *payload_format, ...) {
    assert_false(crowd_is_waiting(self, player));
    member *sender = &self->members[player];
    va_list arguments;
    va_start(arguments, payload_format);
    int size = vsnprintf(sender->payload, sizeof sender->payload, payload_format, arguments);
    va_end(arguments);
    assert_in_range(size, 0, PAYLOAD_BYTES - 1);
    snprintf(sender->request_id, sizeof sender->request_id, "%zu.%zu", player, ++sender->requests);
    sender->handler_id = handler_id;
    self->waiting++;
    send_copy(self, sender);
}

static void take_reply(crowd *self, um_arena *memory, const um_value *reply) {
    const char *id = um_arena_copy(memory, um_string(um_get(reply, "requestId"))).data;
    if (!*id)
        assert_matches(reply, "{\"requestId\":\"one of ours\"}");
    size_t player = strtoul(id, NULL, 10);
    if (!crowd_is_waiting(self, player) || strcmp(id, self->members[player].request_id) != 0)
        return;
    if (client_is_retryable(reply)) {
        self->members[player].send_at_ms = clock_steady_ms() + PAUSE_MS;
        return;
    }
    self->members[player].handler_id = 0;
    self->waiting--;
    if (self->listener)
        self->listener(self->context, player, reply);
    else
        assert_success(reply);
}

void crowd_step(crowd *self) {
    um_arena *memory = um_arena_new();
    um_problem ignored;
    for (size_t i = 0; i < self->gateway_count; i++) {
        int64_t wait_ms = STEP_MS / (int64_t)self->gateway_count;
        // Bounded, since a listener may keep the replies coming.
        for (size_t taken = 0; taken < self->count; taken++, wait_ms = 0) {
            const um_value *reply = client_receive(self->connections[i], memory, wait_ms, &ignored);
            if (!reply)
                break;
            take_reply(self, memory, reply);
            um_arena_clear(memory);
        }
    }
    um_arena_destroy(&memory);
    int64_t now_ms = clock_steady_ms();
    for (member *each = self->members; each < self->members + self->count; each++) {
        if (each->handler_id && each->send_at_ms <= now_ms) {
            self->retries++;
            send_copy(self, each);
        }
    }
}

void crowd_finish(crowd *self) {
    for (int64_t last_answer_ms = clock_steady_ms(); self->waiting > 0;) {
        size_t before = self->waiting;
        crowd_step(self);
        if (self->waiting != before)
            last_answer_ms = clock_steady_ms();
        else if (clock_steady_ms() - last_answer_ms > 2 * WAIT_PATIENCE_MS)
            fail_msg("%zu players get no final answer", self->waiting);
    }
}

void crowd_ask_all(crowd *self, int handler_id, const char *payload) {
    for (size_t i = 0; i < self->count; i++)
        crowd_send(self, i, handler_id, "%s", payload);
    crowd_finish(self);
}

void crowd_listen(crowd *self, crowd_listener *listener, void *context) {
    self->listener = listener;
    self->context = context;
}

static void on_login(void *context, size_t player, const um_value *reply) {
    crowd *self = context;
    um_arena *memory = self->owner->memory;
    assert_success(reply);
    self->members[player].uuid = um_arena_copy(memory, um_string(um_get(reply, "uuid"))).data;
    self->members[player].token = um_arena_copy(memory, um_string(um_get(reply, "token"))).data;
}

crowd *crowd_new(cluster *owner, size_t count) {
    const um_value *content = um_get(cluster_status(owner, 0), "content");
    crowd *self = um_arena_alloc(owner->memory, 1, sizeof *self);
    *self = (crowd){.owner = owner,
                    .gateway_count = owner->gateway_count,
                    .count = count,
                    .members = um_arena_alloc(owner->memory, count, sizeof *self->members),
                    .client_version = um_string(um_at(um_get(content, "clientVersions"), 0))};
    for (size_t i = 0; i < self->gateway_count; i++)
        self->connections[i] = cluster_connect(owner, i);
    for (size_t i = 0; i < count; i++)
        self->members[i] = (member){.token = "", .sends = i};
    crowd_listen(self, on_login, self);
    crowd_ask_all(self, HANDLER_GUEST_LOGIN, "{}");
    crowd_listen(self, NULL, NULL);
    self->retries = 0;
    return self;
}

const char *crowd_uuid(const crowd *self, size_t player) {
    assert_true(player < self->count);
    return self->members[player].uuid;
}

bool crowd_is_waiting(const crowd *self, size_t player) {
    assert_true(player < self->count);
    return self->members[player].handler_id != 0;
}

int64_t crowd_count_retries(const crowd *self) {
    return self->retries;
}
