#include "metrics/metrics.h"

#include "base/clock.h"
#include "base/decimal.h"
#include "base/list.h"
#include "base/process.h"
#include "umpire/base.h"

#include <errno.h>
#include <float.h>
#include <llhttp.h>
#include <netdb.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <time.h>
#include <unistd.h>

const histogram_scale histogram_microseconds = {
    .bounds = {250, 500, 1000, 2500, 5000, 10000, 25000, 50000, 100000, 250000, 500000, 1000000,
               2500000, 5000000},
    .count = 14,
    .per_unit = 1000000,
};

const histogram_scale histogram_batch_sizes = {
    .bounds = {1, 2, 4, 8, 16, 32, 64, 128, 256, 512},
    .count = 10,
    .per_unit = 1,
};

void histogram_add(histogram *self, const histogram_scale *scale, int64_t value) {
    size_t at = 0;
    while (at < scale->count && value > scale->bounds[at])
        at++;
    self->buckets[at]++;
    self->count++;
    self->sum += value;
}

// --- Page

static void begin(metrics_page *self, const char *type, const char *name, const char *help) {
    self->family = name;
    um_buffer_printf(&self->text, "# HELP %s %s\n# TYPE %s %s\n", name, help, name, type);
}

void metrics_begin_counter(metrics_page *self, const char *name, const char *help) {
    begin(self, "counter", name, help);
}

void metrics_begin_gauge(metrics_page *self, const char *name, const char *help) {
    begin(self, "gauge", name, help);
}

void metrics_begin_histogram(metrics_page *self, const char *name, const char *help) {
    begin(self, "histogram", name, help);
}

// One ill-formed byte would have Prometheus refuse the whole page.
static void put_label(um_buffer *out, char separator, const char *name, const char *value) {
    um_buffer_append_byte(out, separator);
    um_buffer_append_string(out, name);
    um_buffer_append_string(out, "=\"");
    for (um_text rest = um_text_of(value); rest.size > 0;) {
        size_t size = um_utf8_character_size(rest);
        if (*rest.data == '"' || *rest.data == '\\' || *rest.data == '\n')
            um_buffer_append_byte(out, '\\');
        if (size == 0 || *rest.data == '\n')
            um_buffer_append_byte(out, size == 0 ? '?' : 'n');
        else
            um_buffer_append(out, rest.data, size);
        size = size ? size : 1;
        rest = (um_text){rest.data + size, rest.size - size};
    }
    um_buffer_append_byte(out, '"');
}

// `bound` is a bucket's, or NULL.
static void put_series(metrics_page *self, const char *suffix, const char *const *labels,
                       const char *bound) {
    um_buffer *out = &self->text;
    um_buffer_append_string(out, self->family);
    um_buffer_append_string(out, suffix);
    char separator = '{';
    for (; labels && *labels; labels += 2, separator = ',')
        put_label(out, separator, labels[0], labels[1]);
    if (bound)
        put_label(out, separator, "le", bound);
    um_buffer_append_string(out, bound || separator == ',' ? "} " : " ");
}

static void end_with_count(metrics_page *self, int64_t value) {
    um_buffer_append_int(&self->text, value);
    um_buffer_append_byte(&self->text, '\n');
}

static void end_with_fraction(metrics_page *self, double value) {
    um_buffer_printf(&self->text, "%s\n", decimal_format(value, DBL_DIG).string);
}

void metrics_put(metrics_page *self, const char *const *labels, int64_t value) {
    put_series(self, "", labels, NULL);
    end_with_count(self, value);
}

void metrics_put_fraction(metrics_page *self, const char *const *labels, double value) {
    put_series(self, "", labels, NULL);
    end_with_fraction(self, value);
}

void metrics_put_histogram(metrics_page *self, const char *const *labels, const histogram *values,
                           const histogram_scale *scale) {
    int64_t so_far = 0;
    for (size_t i = 0; i <= scale->count; i++) {
        decimal_text bound = {"+Inf"};
        if (i < scale->count)
            bound = decimal_format((double)scale->bounds[i] / (double)scale->per_unit, DBL_DIG);
        so_far += values->buckets[i];
        put_series(self, "_bucket", labels, bound.string);
        end_with_count(self, so_far);
    }
    put_series(self, "_sum", labels, NULL);
    end_with_fraction(self, (double)values->sum / (double)scale->per_unit);
    put_series(self, "_count", labels, NULL);
    end_with_count(self, values->count);
}

// The families that every program has: its version, processor time, memory and descriptors.
static void metrics_put_process(metrics_page *self, int64_t started_ms) {
    struct timespec used = {0};
    struct rlimit files = {0};
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &used);
    getrlimit(RLIMIT_NOFILE, &files);
    metrics_begin_gauge(self, "umpire_build_info", "Always 1, with the program and its version.");
    metrics_put(self, LABELS("program", program_invocation_short_name, "version", UMPIRE_VERSION),
                1);
    metrics_begin_gauge(self, "process_start_time_seconds", "When the process started.");
    metrics_put_fraction(self, NULL, (double)started_ms / 1e3);
    metrics_begin_counter(self, "process_cpu_seconds_total", "Processor time, user and system.");
    metrics_put_fraction(self, NULL, (double)used.tv_sec + (double)used.tv_nsec / 1e9);
    metrics_begin_gauge(self, "process_resident_memory_bytes", "Resident memory.");
    metrics_put(self, NULL, process_resident_bytes());
    metrics_begin_gauge(self, "process_max_fds", "How many descriptors it may open.");
    metrics_put_fraction(self, NULL, (double)files.rlim_cur);
}

// --- Endpoint

typedef struct {
    list by_age;
    int fd;
    um_buffer request, response;
    size_t sent;
} connection;

struct metrics_endpoint {
    metrics_endpoint_settings settings;
    int64_t started_ms;
    int listener, epoll;
    list connections;
    size_t connection_count;
};

// `owner` is NULL for the listener.
static bool watch(metrics_endpoint *self, int change, int fd, uint32_t events, connection *owner) {
    struct epoll_event event = {.events = events, .data.ptr = owner};
    return epoll_ctl(self->epoll, change, fd, &event) == 0;
}

static void hang_up(metrics_endpoint *self, connection *peer) {
    watch(self, EPOLL_CTL_DEL, peer->fd, 0, peer);
    close(peer->fd);
    list_remove(&peer->by_age);
    self->connection_count--;
    um_buffer_fini(&peer->request);
    um_buffer_fini(&peer->response);
    free(peer);
}

static bool start_listening(metrics_endpoint *self, um_problem *why) {
    const metrics_endpoint_settings *settings = &self->settings;
    char port[16];
    snprintf(port, sizeof port, "%d", settings->port);
    struct addrinfo *found, wanted = {.ai_flags = AI_NUMERICHOST, .ai_socktype = SOCK_STREAM};
    if (getaddrinfo(settings->host, port, &wanted, &found) != 0)
        return um_problem_set(why, "--metrics-bind must be an IP address, not '%s'",
                              settings->host);
    self->epoll = epoll_create1(EPOLL_CLOEXEC);
    self->listener = socket(found->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    bool is_listening =
        self->epoll >= 0 && self->listener >= 0 &&
        setsockopt(self->listener, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) == 0 &&
        bind(self->listener, found->ai_addr, found->ai_addrlen) == 0 &&
        listen(self->listener, SOMAXCONN) == 0 &&
        watch(self, EPOLL_CTL_ADD, self->listener, EPOLLIN | EPOLLET, NULL);
    if (!is_listening)
        um_problem_describe(why,
                            "cannot serve metrics on %s port %d: %s. Choose another --metrics-port",
                            settings->host, settings->port, strerror(errno));
    freeaddrinfo(found);
    return is_listening;
}

metrics_endpoint *metrics_endpoint_new(const metrics_endpoint_settings *settings, um_problem *why) {
    metrics_endpoint *self = um_memory_new(1, sizeof *self);
    *self = (metrics_endpoint){
        .settings = *settings, .started_ms = clock_wall_ms(), .listener = -1, .epoll = -1};
    list_init(&self->connections);
    if (!start_listening(self, why))
        metrics_endpoint_destroy(&self);
    return self;
}

void metrics_endpoint_destroy(metrics_endpoint **self) {
    metrics_endpoint *endpoint = *self;
    if (!endpoint)
        return;
    LIST_EACH (link, &endpoint->connections)
        hang_up(endpoint, UM_CONTAINER_OF(link, connection, by_age));
    if (endpoint->listener >= 0)
        close(endpoint->listener);
    if (endpoint->epoll >= 0)
        close(endpoint->epoll);
    free(endpoint);
    *self = NULL;
}

int metrics_endpoint_fd(const metrics_endpoint *self) {
    return self->epoll;
}

// The listener is edge-triggered, so that running out of descriptors does not make the loop spin.
// Watching it afresh reports those that are still waiting.
static void accept_one(metrics_endpoint *self) {
    int fd = accept4(self->listener, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
    if (fd >= 0 || errno == ECONNABORTED)
        watch(self, EPOLL_CTL_MOD, self->listener, EPOLLIN | EPOLLET, NULL);
    if (fd < 0)
        return;
    if (self->connection_count == METRICS_CONNECTIONS_MAX)
        hang_up(self, UM_CONTAINER_OF(self->connections.next, connection, by_age));
    connection *peer = um_memory_new(1, sizeof *peer);
    peer->fd = fd;
    list_append(&self->connections, &peer->by_age);
    self->connection_count++;
    if (!watch(self, EPOLL_CTL_ADD, fd, EPOLLIN, peer))
        hang_up(self, peer);
}

static int note_path(llhttp_t *parser, const char *target, size_t size) {
    const char *query = memchr(target, '?', size);
    *(um_text *)parser->data = (um_text){target, query ? (size_t)(query - target) : size};
    return 0;
}

static int stop_parsing(llhttp_t *parser) {
    (void)parser;
    return -1;
}

void metrics_answer(const metrics_endpoint_settings *settings, int64_t started_ms, um_text request,
                    um_buffer *response) {
    static const llhttp_settings_t callbacks = {.on_url = note_path,
                                                .on_headers_complete = stop_parsing};
    um_text path = {0};
    llhttp_t parser;
    llhttp_init(&parser, HTTP_REQUEST, &callbacks);
    parser.data = &path;
    bool is_long = request.size > METRICS_REQUEST_BYTES_MAX;
    llhttp_errno_t end =
        llhttp_execute(&parser, request.data, is_long ? METRICS_REQUEST_BYTES_MAX : request.size);
    if (end == HPE_OK && !is_long)
        return;
    bool is_head = parser.method == HTTP_HEAD;
    const char *refusal = end == HPE_OK                    ? "431 Request Header Fields Too Large"
                          : end != HPE_CB_HEADERS_COMPLETE ? "400 Bad Request"
                          : parser.method != HTTP_GET && !is_head        ? "405 Method Not Allowed"
                          : !um_text_equal(path, um_text_of("/metrics")) ? "404 Not Found"
                                                                         : NULL;
    metrics_page page = {0};
    if (refusal) {
        um_buffer_append_string(&page.text, "Use GET /metrics\n");
    } else {
        settings->write(settings->context, &page);
        metrics_put_process(&page, started_ms);
    }
    um_buffer_printf(response,
                     "HTTP/1.1 %s\r\nContent-Type: text/plain; version=0.0.4; charset=utf-8\r\n"
                     "Content-Length: %zu\r\nAllow: GET, HEAD\r\nConnection: close\r\n\r\n%s",
                     refusal ? refusal : "200 OK", page.text.size,
                     is_head ? "" : um_buffer_string(&page.text));
    um_buffer_fini(&page.text);
}

// Both are false once the connection is finished with.

static bool read_request(metrics_endpoint *self, connection *peer) {
    um_buffer *request = &peer->request;
    size_t room = METRICS_REQUEST_BYTES_MAX + 1 - request->size;
    ssize_t size = recv(peer->fd, um_buffer_reserve(request, room), room, 0);
    if (size <= 0)
        return size < 0 && errno == EAGAIN;
    request->size += (size_t)size;
    metrics_answer(&self->settings, self->started_ms, um_buffer_text(request), &peer->response);
    return peer->response.size == 0 || watch(self, EPOLL_CTL_MOD, peer->fd, EPOLLOUT, peer);
}

static bool send_response(connection *peer) {
    const um_buffer *response = &peer->response;
    ssize_t size =
        send(peer->fd, response->data + peer->sent, response->size - peer->sent, MSG_NOSIGNAL);
    if (size < 0)
        return errno == EAGAIN;
    peer->sent += (size_t)size;
    return peer->sent < response->size;
}

// One event at a time: accepting may close the connection that a second event names.
void metrics_endpoint_work(metrics_endpoint *self) {
    struct epoll_event event;
    if (epoll_wait(self->epoll, &event, 1, 0) != 1)
        return;
    connection *peer = event.data.ptr;
    if (!peer)
        accept_one(self);
    else if (!(peer->response.size > 0 ? send_response(peer) : read_request(self, peer)))
        hang_up(self, peer);
}
