#include "store/node.h"

#include "store/url.h"
#include "umpire/base.h"

#include <errno.h>
#include <hiredis.h>
#include <poll.h>
#include <sodium.h>
#include <stdio.h>
#include <stdlib.h>

#ifdef WITH_REDIS_TLS
#include <arpa/inet.h>
#include <hiredis_ssl.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#endif

// A Sentinel gets less time, since there is another to ask.
enum { CONNECT_TIMEOUT_MS = 1000, REPLY_TIMEOUT_MS = 3000, SENTINEL_TIMEOUT_MS = 500 };

// A context is dead after any I/O error, and redisReconnect would lose its timeout.
void node_close(redis_node *self) {
    redisFree(self->connection);
    self->connection = NULL;
    self->connection_id = 0;
    self->is_spoiled = self->is_durable = false;
}

void node_fini(redis_node *self) {
    node_close(self);
    writer_fini(&self->reply);
}

static _Thread_local atomic_uint_fast64_t *failure_count;

void node_count_failures(atomic_uint_fast64_t *count) {
    failure_count = count;
}

bool node_fail(redis_node *self, store_failure failure, const char *format, ...) {
    if (failure_count && failure != STORE_REFUSED)
        atomic_fetch_add_explicit(failure_count, 1, memory_order_relaxed);
    um_problem reason;
    va_list arguments;
    va_start(arguments, format);
    um_problem_vdescribe(&reason, format, arguments);
    va_end(arguments);
    const store_address *at = &self->address;
    self->fault.failure = failure;
    if (at->port == 0)
        return um_problem_set(&self->fault.why, "Redis at %s: %s", at->host, reason.text);
    return um_problem_set(&self->fault.why, "%s at %s:%d: %s",
                          self->is_sentinel ? "Sentinel" : "Redis", at->host, at->port,
                          reason.text);
}

store_fault node_early_fault(const redis_node *self) {
    store_fault fault = self->fault;
    if (fault.failure == STORE_UNSURE)
        fault.failure = STORE_UNREACHABLE;
    else if (fault.failure == STORE_REFUSED)
        fault.failure = STORE_DENIED;
    return fault;
}

bool node_error_starts(const redis_node *self, const char *start) {
    return strncmp(self->error, start, strlen(start)) == 0;
}

static store_failure failure_of_error(const redis_node *self) {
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
        {"NOREPLICAS", STORE_UNREACHABLE},
        {"CLUSTERDOWN Hash slot not served", STORE_CUT_OFF},
        {"CLUSTERDOWN", STORE_UNREACHABLE},
        {"TRYAGAIN", STORE_UNREACHABLE},
        {"MOVED ", STORE_UNREACHABLE},
        {"ASK ", STORE_UNREACHABLE},
        {"NOAUTH", STORE_DENIED},
        {"WRONGPASS", STORE_DENIED},
        // A script emptied a key of a slot that is moving, and was stopped when it wrote it again.
        {"ERR Script attempted to access a non local key", STORE_UNSURE},
    };
    for (size_t i = 0; i < UM_COUNT_OF(known); i++) {
        if (node_error_starts(self, known[i].start))
            return known[i].failure;
    }
    return STORE_REFUSED;
}

// --- Commands and replies

void node_encode(store_arguments *out, const char *format, va_list arguments) {
    char *command = NULL, *header_end = NULL;
    int size = redisvFormatCommand(&command, format, arguments);
    UM_ENSURE(size > 0);
    out->count += strtoul(command + strlen("*"), &header_end, 10);
    const char *first = header_end + strlen("\r\n");
    um_buffer_append(&out->encoded, first, command + size - first);
    redisFreeCommand(command);
}

void node_queue(redis_node *self, um_text encoded) {
    UM_ENSURE(redisAppendFormattedCommand(self->connection, encoded.data, encoded.size) ==
              REDIS_OK);
}

void node_queue_command(redis_node *self, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    UM_ENSURE(redisvAppendCommand(self->connection, format, arguments) == REDIS_OK);
    va_end(arguments);
}

static void lose_connection(redis_node *self) {
    // hiredis 0.14 reports a timeout as "Resource temporarily unavailable".
    bool is_late = self->connection->err == REDIS_ERR_IO && errno == EAGAIN;
    node_fail(self, STORE_UNSURE, "%s",
              is_late ? "it did not answer in time" : self->connection->errstr);
    node_close(self);
}

void node_flush(redis_node *self) {
    for (int is_done = 0; self->connection && !is_done;) {
        if (redisBufferWrite(self->connection, &is_done) != REDIS_OK)
            lose_connection(self);
    }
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

const um_value *node_receive(redis_node *self, um_arena *memory) {
    redisReply *reply = NULL;
    self->error[0] = '\0';
    if (!self->connection)
        return NULL;
    if (redisGetReply(self->connection, (void **)&reply) != REDIS_OK) {
        lose_connection(self);
        return NULL;
    }
    const um_value *value = NULL;
    if (reply->type != REDIS_REPLY_ERROR) {
        convert(&self->reply, reply);
        value = um_writer_value(&self->reply, memory);
        writer_clear(&self->reply);
    } else {
        (void)snprintf(self->error, sizeof self->error, "%s", reply->str);
        node_fail(self, failure_of_error(self), "%s", reply->str);
        // After a failover the address may lead to the new primary, which only a new connection
        // finds. The rest of a pipeline is still read from this one.
        if (node_error_starts(self, "READONLY"))
            self->is_spoiled = true;
    }
    freeReplyObject(reply);
    return value;
}

const um_value *node_ask(redis_node *self, um_arena *memory, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    UM_ENSURE(redisvAppendCommand(self->connection, format, arguments) == REDIS_OK);
    va_end(arguments);
    return node_receive(self, memory);
}

// --- TLS

#ifdef WITH_REDIS_TLS

// Ours and not hiredis's, which does not check the host's name. It is made for each connection, so
// that certificates can change under a running process.
static SSL_CTX *new_tls_context(const store_tls *tls, um_problem *why) {
    SSL_CTX *context = SSL_CTX_new(TLS_client_method());
    UM_ENSURE(context && SSL_CTX_set_min_proto_version(context, TLS1_2_VERSION));
    SSL_CTX_set_verify(context, SSL_VERIFY_PEER, NULL);
    const char *key_file = tls->key_file[0] ? tls->key_file : tls->cert_file, *unusable = NULL;
    if (!(tls->ca_file[0] ? SSL_CTX_load_verify_locations(context, tls->ca_file, NULL)
                          : SSL_CTX_set_default_verify_paths(context)))
        unusable = tls->ca_file;
    else if (tls->cert_file[0] && !SSL_CTX_use_certificate_chain_file(context, tls->cert_file))
        unusable = tls->cert_file;
    else if (key_file[0] && !SSL_CTX_use_PrivateKey_file(context, key_file, SSL_FILETYPE_PEM))
        unusable = key_file;
    if (!unusable)
        return context;
    unsigned long error = ERR_peek_error();
    const char *reason =
        ERR_SYSTEM_ERROR(error) ? strerror(ERR_GET_REASON(error)) : ERR_reason_error_string(error);
    um_problem_describe(why, "cannot use %s for TLS: %s", unusable, reason ? reason : "unreadable");
    ERR_clear_error();
    SSL_CTX_free(context);
    return NULL;
}

bool node_check_tls(const store_url *url, um_problem *why) {
    SSL_CTX *context = url->tls.is_on ? new_tls_context(&url->tls, why) : NULL;
    bool is_usable = !url->tls.is_on || context;
    SSL_CTX_free(context);
    return is_usable;
}

static bool start_tls(redis_node *self) {
    const store_tls *tls = &self->url->tls;
    const char *name = tls->server_name[0] ? tls->server_name : self->address.host;
    um_problem why;
    SSL_CTX *context = new_tls_context(tls, &why);
    if (!context)
        return node_fail(self, STORE_DENIED, "%s", why.text);
    SSL *session = SSL_new(context);
    SSL_CTX_free(context);
    UM_ENSURE(session != NULL);
    struct in6_addr ip;
    bool is_ip = inet_pton(AF_INET, name, &ip) == 1 || inet_pton(AF_INET6, name, &ip) == 1;
    bool is_named = is_ip ? X509_VERIFY_PARAM_set1_ip_asc(SSL_get0_param(session), name)
                          : SSL_set1_host(session, name) && SSL_set_tlsext_host_name(session, name);
    // On success the connection owns the session.
    if (is_named && redisInitiateSSL(self->connection, session) == REDIS_OK)
        return true;
    long verdict = SSL_get_verify_result(session);
    SSL_free(session);
    ERR_clear_error();
    if (verdict != X509_V_OK)
        return node_fail(
            self, STORE_DENIED,
            "its TLS certificate is refused: %s. The URL's ca-file says whom to trust, "
            "and its server-name which name to expect",
            X509_verify_cert_error_string(verdict));
    return node_fail(self, STORE_UNREACHABLE, "no TLS handshake: %s", self->connection->errstr);
}

#else

bool node_check_tls(const store_url *url, um_problem *why) {
    return !url->tls.is_on ||
           um_problem_set(why, "the Redis URL asks for TLS, and this Umpire was built with a "
                               "hiredis that has none. Build it where there is hiredis_ssl, as on "
                               "Debian 13, or reach Redis through a TLS tunnel");
}

static bool start_tls(redis_node *self) {
    return node_fail(self, STORE_DENIED, "this build has no TLS");
}

#endif

// --- Connecting

static bool sign_in(redis_node *self, um_arena *memory) {
    const store_login *login = self->is_sentinel ? &self->url->sentinel_login : &self->url->login;
    const char *user = login->user[0] ? login->user : "default";
    if (!login->password_file[0])
        return !login->password[0] || node_ask(self, memory, "AUTH %s %s", user, login->password);
    // For each connection, so that a password can change under a running process.
    redis_password password;
    um_problem why;
    bool is_accepted = password_file_read(login->password_file, &password, &why)
                           ? node_ask(self, memory, "AUTH %s %s", user, password.string) != NULL
                           : node_fail(self, STORE_DENIED, "%s", why.text);
    sodium_memzero(&password, sizeof password);
    return is_accepted;
}

static bool greet(redis_node *self) {
    um_arena *memory = um_arena_new();
    int database = self->is_sentinel ? 0 : self->url->database;
    bool is_accepted =
        sign_in(self, memory) && (database == 0 || node_ask(self, memory, "SELECT %d", database));
    // A TLS server sends tickets unasked, which node_is_open would take for the connection's end.
    // Any reply clears them, and every user may send HELLO.
    if (is_accepted && self->url->tls.is_on)
        is_accepted = node_ask(self, memory, "HELLO 2") || self->connection;
    um_arena_destroy(&memory);
    if (!is_accepted && self->fault.failure != STORE_DENIED)
        self->fault.failure = STORE_UNREACHABLE;
    return is_accepted;
}

static struct timeval patience(const redis_node *self, int ms) {
    ms = self->is_sentinel ? SENTINEL_TIMEOUT_MS : self->patience_ms ? self->patience_ms : ms;
    return (struct timeval){.tv_sec = ms / 1000, .tv_usec = ms % 1000 * 1000L};
}

bool node_open(redis_node *self) {
    const store_address *at = &self->address;
    struct timeval timeout = patience(self, CONNECT_TIMEOUT_MS);
    node_close(self);
    self->connection = at->port ? redisConnectWithTimeout(at->host, at->port, timeout)
                                : redisConnectUnixWithTimeout(at->host, timeout);
    UM_ENSURE(self->connection != NULL);
    bool is_connected =
        !self->connection->err &&
        redisSetTimeout(self->connection, patience(self, REPLY_TIMEOUT_MS)) == REDIS_OK;
    if (!is_connected)
        node_fail(self, STORE_UNREACHABLE, "%s", self->connection->errstr);
    if (!is_connected || (self->url->tls.is_on && !start_tls(self)) || !greet(self)) {
        node_close(self);
        return false;
    }
    while (self->connection_id == 0)
        randombytes_buf(&self->connection_id, sizeof self->connection_id);
    return true;
}

bool node_is_open(redis_node *self) {
    // Redis never speaks first, so a readable socket has been closed. Finding that out before
    // sending spares the command an unknown outcome.
    if (self->connection &&
        (self->is_spoiled ||
         poll(&(struct pollfd){.fd = self->connection->fd, .events = POLLIN}, 1, 0) > 0))
        node_close(self);
    return self->connection != NULL;
}

// --- Arguments, in Redis's own encoding

enum { LENGTH_DIGITS_MAX = 20, FRAMING_BYTES_MAX = LENGTH_DIGITS_MAX + sizeof "$\r\n\r\n" };

static char *put_line_end(char *at) {
    *at++ = '\r';
    *at++ = '\n';
    return at;
}

static char *put_length(char *at, char mark, size_t length) {
    *at++ = mark;
    size_t digit_count = 1;
    for (size_t rest = length; rest >= 10; rest /= 10)
        digit_count++;
    for (size_t i = digit_count; i-- > 0; length /= 10)
        at[i] = (char)('0' + length % 10);
    return put_line_end(at + digit_count);
}

// Written in place, since every request makes five.
void store_arguments_add(store_arguments *self, um_text argument) {
    char *at = um_buffer_reserve(&self->encoded, argument.size + FRAMING_BYTES_MAX);
    at = put_length(at, '$', argument.size);
    if (argument.size > 0)
        memcpy(at, argument.data, argument.size);
    self->encoded.size = put_line_end(at + argument.size) - self->encoded.data;
    self->count++;
}

void store_arguments_add_int(store_arguments *self, int64_t argument) {
    char digits[24];
    um_buffer text = {.data = digits, .capacity = sizeof digits};
    um_buffer_append_int(&text, argument);
    store_arguments_add(self, um_buffer_text(&text));
}

void store_arguments_clear(store_arguments *self) {
    self->encoded.size = 0;
    self->count = 0;
}

void store_arguments_fini(store_arguments *self) {
    um_buffer_fini(&self->encoded);
    self->count = 0;
}

void arguments_begin_command(store_arguments *self, size_t count) {
    store_arguments_clear(self);
    char *at = um_buffer_reserve(&self->encoded, FRAMING_BYTES_MAX);
    self->encoded.size = put_length(at, '*', count) - self->encoded.data;
}

um_text arguments_take(um_text *encoded) {
    if (encoded->size == 0)
        return um_text_of("");
    char *digits_end;
    size_t size = strtoul(encoded->data + strlen("$"), &digits_end, 10);
    um_text argument = {digits_end + strlen("\r\n"), size};
    const char *next = argument.data + size + strlen("\r\n");
    *encoded = (um_text){next, encoded->data + encoded->size - next};
    return argument;
}
