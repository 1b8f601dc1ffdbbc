#include "support/gamer.h"

#include "codec/decode.h"
#include "codec/writer.h"

#include <stdio.h>

// `last` is the caller's last named parameter, a printf format for JSON.
#define PARSE_ARGUMENTS(value, self, last)                 \
    do {                                                   \
        va_list arguments;                                 \
        va_start(arguments, last);                         \
        um_text json = format_json(self, last, arguments); \
        va_end(arguments);                                 \
        (value) = cluster_parse((self)->cluster, json);    \
    } while (0)

static UM_PRINTF(2, 0) um_text format_json(gamer *self, const char *format, va_list arguments) {
    um_buffer json = {0};
    um_buffer_vprintf(&json, format, arguments);
    um_text copy = um_arena_copy(self->cluster->memory, um_buffer_text(&json));
    um_buffer_fini(&json);
    return copy;
}

// A failed assertion leaves by longjmp, so nothing that outlasts a call is kept on the heap.
static um_text keep_written(gamer *self, um_writer *writer) {
    um_text bytes = um_arena_copy(self->cluster->memory, writer_finish(writer));
    writer_fini(writer);
    return bytes;
}

static client_request request_for(gamer *self, int handler_id, const um_value *payload) {
    um_writer writer = {0};
    um_put_value(&writer, NULL, payload);
    return (client_request){.handler_id = handler_id,
                            .client_version = um_text_of(self->client_version),
                            .token = um_text_of(self->token),
                            .payload = keep_written(self, &writer)};
}

gamer *gamer_reconnect(const gamer *self, size_t gateway) {
    gamer *copy = um_arena_alloc(self->cluster->memory, 1, sizeof *copy);
    *copy = *self;
    copy->connection = cluster_connect(self->cluster, gateway);
    return copy;
}

gamer *gamer_new(cluster *owner, size_t gateway) {
    const um_value *content = um_get(cluster_status(owner, gateway), "content");
    um_text version = um_string(um_at(um_get(content, "clientVersions"), 0));
    gamer nobody = {.cluster = owner,
                    .client_version = um_arena_copy(owner->memory, version).data,
                    .token = ""};
    gamer *self = gamer_reconnect(&nobody, gateway);
    const um_value *login = gamer_call(self, HANDLER_GUEST_LOGIN, "{}");
    assert_success(login);
    self->uuid = um_arena_copy(owner->memory, um_string(um_get(login, "uuid"))).data;
    self->token = um_arena_copy(owner->memory, um_string(um_get(login, "token"))).data;
    return self;
}

player_id gamer_id(const gamer *self) {
    player_id id;
    assert_true(player_id_parse(um_text_of(self->uuid), &id));
    return id;
}

const um_value *gamer_call(gamer *self, int handler_id, const char *payload_format, ...) {
    const um_value *payload;
    PARSE_ARGUMENTS(payload, self, payload_format);
    client_request request = request_for(self, handler_id, payload);
    um_problem why;
    const um_value *reply =
        client_call(self->connection, self->cluster->memory, &request, WAIT_PATIENCE_MS, &why);
    if (!reply)
        fail_msg("handler %d: %s", handler_id, why.text);
    return reply;
}

void gamer_send(gamer *self, const char *request_id, int handler_id, const char *payload_format,
                ...) {
    const um_value *payload;
    PARSE_ARGUMENTS(payload, self, payload_format);
    client_request request = request_for(self, handler_id, payload);
    request.request_id = um_text_of(request_id ? request_id : "");
    um_problem why;
    if (!client_send(self->connection, &request, &why))
        fail_msg("handler %d: %s", handler_id, why.text);
}

const um_value *gamer_receive(gamer *self) {
    um_problem why;
    const um_value *reply =
        client_receive(self->connection, self->cluster->memory, WAIT_PATIENCE_MS, &why);
    if (!reply)
        fail_msg("%s", why.text);
    return reply;
}

const um_value *gamer_call_frame(gamer *self, um_text frame) {
    um_problem why;
    if (!client_send_frame(self->connection, frame, &why))
        fail_msg("%s", why.text);
    return gamer_receive(self);
}

const um_value *gamer_call_request(gamer *self, const char *request_format, ...) {
    const um_value *request;
    PARSE_ARGUMENTS(request, self, request_format);
    um_writer writer = {0};
    um_open_map(&writer, NULL);
    if (!um_get(request, "token"))
        um_put_string(&writer, "token", self->token);
    if (!um_get(request, "clientVersion"))
        um_put_string(&writer, "clientVersion", self->client_version);
    for (size_t i = 0; i < um_count(request); i++) {
        um_put_key(&writer, um_key_at(request, i));
        um_put_value(&writer, NULL, um_at(request, i));
    }
    return gamer_call_frame(self, keep_written(self, &writer));
}

const um_value *gamer_await_push(gamer *self, const char *event) {
    const um_value *push;
    do
        push = client_take_push(self->connection, self->cluster->memory, WAIT_PATIENCE_MS);
    while (push && !um_is(um_get(push, "event"), event));
    if (!push)
        fail_msg("no %s was pushed", event);
    return um_get(push, "data");
}

const um_value *gamer_run(gamer *self) {
    const um_value *state = gamer_call(self, HANDLER_GET_STATE, "{}");
    assert_success(state);
    return um_get(state, "run");
}

int64_t gamer_int(const um_value *map, const char *key) {
    const um_value *value = um_get(map, key);
    // Fails, showing the whole map, when the value is absent or has a fraction.
    assert_matches(map, "{\"%s\":%lld}", key, (long long)um_int(value, 0));
    return um_int(value, 0);
}

void gamer_check_same(const char *file, int line, const um_value *value, const um_value *expected) {
    if (decode_fingerprint(value) == decode_fingerprint(expected))
        return;
    um_buffer text = {0};
    um_json_print(&text, expected);
    um_buffer_append_string(&text, "\n but got ");
    um_json_print(&text, value);
    fprintf(stderr, "expected %s\n", um_buffer_string(&text));
    um_buffer_fini(&text);
    _fail(file, line);
}
