// The insides that the server, its exchanges and its sockets share.
#ifndef GATEWAY_HTTP_CONNECTION_H
#define GATEWAY_HTTP_CONNECTION_H

#include "base/buffer.h"
#include "base/list.h"
#include "hangups.h"
#include "http.h"

#include <libwebsockets.h>

// The longest that a client may take to send a request, or go without reading its response.
enum { HTTP_STALL_SECONDS = 20 };

struct http_server {
    http_settings settings;
    uv_loop_t *loop;
    struct lws_context *context;
    struct lws_vhost *vhost;
    int listen_fd;
    uv_poll_t listener;
    uv_timer_t accept_pause;
    hangup_watch *hangups;

    list connections;
    size_t buffered_bytes;
    buffer frame; // what is being written, after the room that the library needs before it
    uint64_t accept_failures, cut_offs;
};

typedef struct http_exchange http_exchange;

// One for each TCP connection. An idle WebSocket holds no buffer.
struct http_connection {
    http_server *server;
    struct lws *wsi;
    list in_server;
    struct in6_addr address;
    const http_listener *listener;
    void *owner;
    bool is_cut_off;
    size_t buffered_bytes;

    http_exchange *exchange; // the request being served
    buffer headers;          // for its response

    bool is_socket;
    http_close_code close_code; // set when it is to be closed
    buffer incoming;            // a body or message that is not yet whole
    buffer outgoing;            // a response, or messages that each follow their size
    size_t outgoing_sent;
    size_t library_holds; // of a write that the kernel did not take whole
};

// Drops it soon, with nothing more read or sent.
void connection_cut_off(http_connection *self);
// Call after a buffer has changed, to keep all connections within HTTP_BUFFERED_BYTES_MAX.
void connection_count_buffers(http_connection *self);
// False if the connection is broken. The library keeps what the kernel does not take.
bool connection_write(http_connection *self, um_text bytes, enum lws_write_protocol kind);

// The library's callbacks. Each returns 0 to go on, or -1 to close.
int exchange_begin(http_connection *self, const char *path);
int exchange_begin_upgrade(http_connection *self, const char *protocol);
int exchange_take_body(http_connection *self, um_text piece);
int exchange_end_body(http_connection *self);
int exchange_write(http_connection *self);
void exchange_release(http_connection *self);

int socket_add_headers(http_connection *self, struct lws_process_html_args *handshake);
int socket_open(http_connection *self);
int socket_take(http_connection *self, um_text piece);
int socket_write(http_connection *self);

#endif
