// On the socket it is one msgpack map: {gateways, redis, keys}.
#include "settings/bootstrap.h"

#include "base/log.h"
#include "base/process.h"
#include "codec/decode.h"
#include "codec/writer.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

enum { BOOTSTRAP_BYTES_MAX = 16384, BOOTSTRAP_WAIT_SECONDS = 15 };

static local_name name_of(int zmq_port) {
    local_name name;
    snprintf(name.string, sizeof name.string, "umpire-up-workers-%d", zmq_port);
    return name;
}

int bootstrap_listen(int zmq_port) {
    local_name name = name_of(zmq_port);
    int listener = local_socket_listen(&name);
    if (listener < 0)
        log_warning("workers will need --gateway and --redis to join: %s", strerror(errno));
    return listener;
}

static void put_info(um_writer *out, const bootstrap_info *given) {
    um_open_map(out, NULL);
    um_put_string(out, "redis", given->redis_url);
    // The worker's own folder is not ours.
    char *keys = given->keys ? realpath(given->keys, NULL) : NULL;
    if (keys)
        um_put_bytes(out, "keys", keys, strlen(keys));
    free(keys);
    um_open_array(out, "gateways");
    for (size_t i = 0; i < given->gateways.count; i++)
        um_put_text(out, NULL, given->gateways.values[i]);
}

void bootstrap_give(int listener, const bootstrap_info *given) {
    int connection = accept4(listener, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);
    if (connection < 0)
        return;
    if (local_socket_peer(connection) == geteuid()) {
        um_writer out = {0};
        put_info(&out, given);
        um_text message = writer_finish(&out);
        send(connection, message.data, message.size, MSG_NOSIGNAL);
        writer_fini(&out);
    }
    close(connection);
}

static const char *string_of(um_arena *memory, const um_value *value) {
    return value ? um_arena_copy(memory, um_string(value)).data : NULL;
}

static bool receive(int connection, um_arena *memory, bootstrap_info *out, um_problem *why) {
    if (local_socket_peer(connection) != geteuid())
        return um_problem_set(why, "is another user's");
    char *bytes = um_arena_alloc(memory, BOOTSTRAP_BYTES_MAX, 1);
    ssize_t size =
        local_socket_receive(connection, bytes, BOOTSTRAP_BYTES_MAX, BOOTSTRAP_WAIT_SECONDS);
    const um_value *said = size > 0 ? decode(memory, (um_text){bytes, (size_t)size}, why) : NULL;
    const um_value *gateways = um_get(said, "gateways");
    *out = (bootstrap_info){.redis_url = string_of(memory, um_get(said, "redis")),
                            .keys = string_of(memory, um_get(said, "keys"))};
    for (size_t i = 0; i < um_count(gateways) && i < UM_OPTION_VALUES_MAX; i++)
        out->gateways.values[out->gateways.count++] = um_string(um_at(gateways, i));
    return (out->redis_url && out->gateways.count > 0) || um_problem_set(why, "did not answer");
}

bool bootstrap_ask(int zmq_port, um_arena *memory, bootstrap_info *out, um_problem *why) {
    local_name name = name_of(zmq_port);
    int connection = local_socket_dial(&name);
    if (connection < 0)
        return um_problem_set(
            why, "no 'umpire up' on this machine is ready with the ZeroMQ port %d", zmq_port);
    bool is_answered = receive(connection, memory, out, why);
    close(connection);
    return is_answered ||
           um_problem_set(why, "the 'umpire up' with the ZeroMQ port %d %s", zmq_port, why->text);
}
