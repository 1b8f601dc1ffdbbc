// Stands in for the HTTP layer at link time, and holds its users to the rules in http.h.
#ifndef FUZZ_FAKE_HTTP_H
#define FUZZ_FAKE_HTTP_H

#include "fuzz/common/fuzz.h"
#include "services/gateway/http/http.h"

// What a client would remember from the responses.
typedef struct {
    fuzz_run *run;
    um_text session_id, cookie;
} fake_browser;

typedef enum { FAKE_ASKED, FAKE_HELD, FAKE_ACCEPTED, FAKE_OPEN, FAKE_OVER } fake_http_state;

struct http_connection {
    fake_browser *browser;
    fake_http_state state;
    const http_listener *listener;
    void *owner;
    client_address *sender;
    int status;
    bool is_plain_socket;
    size_t messages, replies; // on a plain socket
};

// The connection lasts as long as the run, and must be hung up before the gateway ends.
http_connection *fake_http_ask(fake_browser *browser, const http_request *request, bool is_upgrade);
// These two do nothing to a connection that is not in a state for it.
void fake_http_say(http_connection *self, um_text message, bool is_binary);
void fake_http_hang_up(http_connection *self);

#endif
