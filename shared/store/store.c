#include "store/store.h"

#include "base/memory.h"
#include "codec/decode.h"
#include "codec/writer.h"
#include "store/url.h"

#include <hiredis.h>
#include <poll.h>
#include <stdlib.h>

enum { CONNECT_TIMEOUT_MS = 1000, REPLY_TIMEOUT_MS = 3000, SCRIPTS_MAX = 64, SHA1_DIGITS = 40 };

typedef struct {
    const char *text;
    char sha1[SHA1_DIGITS];
} known_script;

struct store {
    store_url url;
    redisContext *connection;
    bool is_to_replica; // so it is dropped before the next command
    known_script scripts[SCRIPTS_MAX];
    size_t script_count;
    store_arguments header;
    um_writer reply;
    store_failure failure;
    problem why;
};

static void add_length(buffer *out, char mark, size_t length) {
    buffer_append_byte(out, mark);
    buffer_append_int(out, (int64_t)length);
    buffer_append(out, "\r\n", 2);
}

void store_arguments_add(store_arguments *self, um_text argument) {
    add_length(&self->encoded, '$', argument.size);
    buffer_append(&self->encoded, argument.data, argument.size);
    buffer_append(&self->encoded, "\r\n", 2);
    self->count++;
}

void store_arguments_add_int(store_arguments *self, int64_t argument) {
    char digits[24];
    buffer text = {.data = digits, .capacity = sizeof digits};
    buffer_append_int(&text, argument);
    store_arguments_add(self, buffer_text(&text));
}

void store_arguments_clear(store_arguments *self) {
    self->encoded.size = 0;
    self->count = 0;
}

void store_arguments_fini(store_arguments *self) {
    buffer_fini(&self->encoded);
    self->count = 0;
}

store *store_new(const char *url, problem *why) {
    store *self = memory_new(1, sizeof *self);
    if (!store_url_parse(url, &self->url, why))
        store_destroy(&self);
    return self;
}

// A context is dead after any I/O error, and redisReconnect would lose its timeout.
static void disconnect(store *self) {
    redisFree(self->connection);
    self->connection = NULL;
    self->is_to_replica = false;
}

void store_destroy(store **self) {
    if (!*self)
        return;
    disconnect(*self);
    store_arguments_fini(&(*self)->header);
    writer_fini(&(*self)->reply);
    free(*self);
    *self = NULL;
}

static bool fail(store *self, store_failure failure, const char *reason) {
    self->failure = failure;
    if (self->url.port == 0)
        return problem_set(&self->why, "Redis at %s: %s", self->url.host, reason);
    return problem_set(&self->why, "Redis at %s:%d: %s", self->url.host, self->url.port, reason);
}

static store_failure failure_of(const char *error) {
    static const struct {
        const char *start;
        store_failure failure;
    } known[] = {
        {"OOM", STORE_FULL},
        {"MISCONF", STORE_FULL},
        {"LOADING", STORE_UNREACHABLE},
        {"BUSY ", STORE_UNREACHABLE},
        {"READONLY", STORE_UNREACHABLE},
        {"MASTERDOWN", STORE_UNREACHABLE},
        {"NOAUTH", STORE_DENIED},
        {"WRONGPASS", STORE_DENIED},
    };
    for (size_t i = 0; i < COUNT_OF(known); i++) {
        if (strncmp(error, known[i].start, strlen(known[i].start)) == 0)
            return known[i].failure;
    }
    return STORE_REFUSED;
}

static struct timeval duration(int ms) {
    return (struct timeval){.tv_sec = ms / 1000, .tv_usec = ms % 1000 * 1000L};
}

static bool greet(store *self, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    redisReply *reply = redisvCommand(self->connection, format, arguments);
    va_end(arguments);
    bool accepted = reply && reply->type != REDIS_REPLY_ERROR;
    if (!accepted) {
        const char *reason = reply ? reply->str : self->connection->errstr;
        fail(self, failure_of(reason) == STORE_DENIED ? STORE_DENIED : STORE_UNREACHABLE, reason);
    }
    freeReplyObject(reply);
    return accepted;
}

static bool open_connection(store *self) {
    const store_url *url = &self->url;
    struct timeval timeout = duration(CONNECT_TIMEOUT_MS);
    self->connection = url->port ? redisConnectWithTimeout(url->host, url->port, timeout)
                                 : redisConnectUnixWithTimeout(url->host, timeout);
    ENSURE(self->connection != NULL);
    if (self->connection->err ||
        redisSetTimeout(self->connection, duration(REPLY_TIMEOUT_MS)) != REDIS_OK)
        return fail(self, STORE_UNREACHABLE, self->connection->errstr);
    if (url->password[0] &&
        !greet(self, "AUTH %s %s", url->user[0] ? url->user : "default", url->password))
        return false;
    return url->database == 0 || greet(self, "SELECT %d", url->database);
}

static bool be_connected(store *self) {
    // Redis never speaks first, so a readable socket has been closed. Finding that out before
    // sending spares the command an unknown outcome.
    if (self->connection &&
        (self->is_to_replica ||
         poll(&(struct pollfd){.fd = self->connection->fd, .events = POLLIN}, 1, 0) > 0))
        disconnect(self);
    if (!self->connection && !open_connection(self))
        disconnect(self);
    return self->connection != NULL;
}

static void convert(um_writer *out, const redisReply *reply) {
    if (reply->type == REDIS_REPLY_INTEGER) {
        um_put_int(out, NULL, reply->integer);
    } else if (reply->type == REDIS_REPLY_NIL || out->depth == WRITER_DEPTH_MAX) {
        um_put_nil(out, NULL);
    } else if (reply->type != REDIS_REPLY_ARRAY) {
        um_put_bytes(out, NULL, reply->str, reply->len);
    } else {
        um_open_array(out, NULL);
        for (size_t i = 0; i < reply->elements; i++)
            convert(out, reply->element[i]);
        um_close(out);
    }
}

// `script_is_gone` is set instead of a failure when Redis has lost the script, as on a restart.
static const um_value *receive(store *self, arena *memory, bool *script_is_gone) {
    redisReply *reply = NULL;
    if (!self->connection)
        return NULL;
    if (redisGetReply(self->connection, (void **)&reply) != REDIS_OK) {
        fail(self, STORE_UNSURE, self->connection->errstr);
        disconnect(self);
        return NULL;
    }
    const um_value *value = NULL;
    if (reply->type != REDIS_REPLY_ERROR) {
        convert(&self->reply, reply);
        value = decode_own(memory, arena_copy(memory, writer_finish(&self->reply)));
        writer_clear(&self->reply);
    } else if (script_is_gone && strncmp(reply->str, "NOSCRIPT", strlen("NOSCRIPT")) == 0) {
        *script_is_gone = true;
    } else {
        fail(self, failure_of(reply->str), reply->str);
        // After a failover the address may lead to the new primary, which only a new connection
        // finds. The rest of a pipeline is still read from this one.
        if (strncmp(reply->str, "READONLY", strlen("READONLY")) == 0)
            self->is_to_replica = true;
    }
    freeReplyObject(reply);
    return value;
}

const um_value *store_vcommand(store *self, arena *memory, const char *format, va_list arguments) {
    if (!be_connected(self))
        return NULL;
    ENSURE(redisvAppendCommand(self->connection, format, arguments) == REDIS_OK);
    return receive(self, memory, NULL);
}

const um_value *store_command(store *self, arena *memory, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const um_value *reply = store_vcommand(self, memory, format, arguments);
    va_end(arguments);
    return reply;
}

static const known_script *find_script(const store *self, const char *text) {
    for (size_t i = 0; i < self->script_count; i++) {
        if (self->scripts[i].text == text)
            return &self->scripts[i];
    }
    return NULL;
}

// Redis is asked for the SHA-1, which none of our libraries computes.
static bool learn_script(store *self, arena *memory, const char *text) {
    if (find_script(self, text) || self->script_count == SCRIPTS_MAX)
        return true;
    const um_value *reply = store_command(self, memory, "SCRIPT LOAD %s", text);
    if (um_string(reply).size != SHA1_DIGITS) {
        if (self->failure == STORE_UNSURE)
            self->failure = STORE_UNREACHABLE;
        return false;
    }
    known_script *script = &self->scripts[self->script_count++];
    script->text = text;
    memcpy(script->sha1, um_string(reply).data, SHA1_DIGITS);
    return true;
}

static void queue(store *self, const store_request *request, bool with_script_text) {
    store_arguments *header = &self->header;
    const known_script *known = with_script_text ? NULL : find_script(self, request->script);
    store_arguments_clear(header);
    add_length(&header->encoded, '*', request->arguments.count + (request->command ? 1 : 3));
    if (request->command) {
        store_arguments_add(header, um_text_of(request->command));
    } else {
        store_arguments_add(header, um_text_of(known ? "EVALSHA" : "EVAL"));
        store_arguments_add(header, known ? (um_text){known->sha1, SHA1_DIGITS}
                                          : um_text_of(request->script));
        store_arguments_add_int(header, (int64_t)request->key_count);
    }
    um_text parts[] = {buffer_text(&header->encoded), buffer_text(&request->arguments.encoded)};
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        ENSURE(redisAppendFormattedCommand(self->connection, parts[i].data, parts[i].size) ==
               REDIS_OK);
}

bool store_pipeline(store *self, arena *memory, store_request *requests, size_t count) {
    for (size_t i = 0; i < count; i++)
        requests[i].reply = NULL;
    for (size_t i = 0; i < count; i++) {
        if (!requests[i].command && !learn_script(self, memory, requests[i].script))
            return false;
    }
    if (!be_connected(self))
        return false;

    bool *script_is_gone = arena_alloc(memory, count, sizeof(bool));
    for (size_t i = 0; i < count; i++)
        queue(self, &requests[i], false);
    for (size_t i = 0; i < count; i++)
        requests[i].reply = receive(self, memory, &script_is_gone[i]);

    bool all_answered = true;
    for (size_t i = 0; i < count; i++) {
        if (script_is_gone[i] && self->connection) {
            queue(self, &requests[i], true);
            requests[i].reply = receive(self, memory, NULL);
        }
        all_answered = all_answered && requests[i].reply;
    }
    return all_answered;
}

const um_value *store_run(store *self, arena *memory, const char *command,
                          const store_arguments *arguments) {
    store_request request = {.command = command, .arguments = *arguments};
    return store_pipeline(self, memory, &request, 1) ? request.reply : NULL;
}

const um_value *store_eval(store *self, arena *memory, const char *script, size_t key_count,
                           const store_arguments *arguments) {
    store_request request = {.script = script, .key_count = key_count, .arguments = *arguments};
    return store_pipeline(self, memory, &request, 1) ? request.reply : NULL;
}

const um_value *store_eval_texts(store *self, arena *memory, const char *script, size_t key_count,
                                 const um_text *arguments, size_t argument_count) {
    store_arguments encoded = {0};
    for (size_t i = 0; i < argument_count; i++)
        store_arguments_add(&encoded, arguments[i]);
    const um_value *reply = store_eval(self, memory, script, key_count, &encoded);
    store_arguments_fini(&encoded);
    return reply;
}

store_failure store_last_failure(const store *self) {
    return self->failure;
}

const char *store_last_problem(const store *self) {
    return self->why.text;
}
