// Engine.IO 4: a session that carries text messages by long-polling or WebSocket, with the upgrade
// from one to the other and heartbeats. It knows nothing of what the messages say.
#ifndef GATEWAY_WEB_ENGINE_IO_H
#define GATEWAY_WEB_ENGINE_IO_H

#include "site.h"

typedef struct engine_io engine_io;
typedef struct engine_session engine_session;

// The layer above. None of these is called from inside engine_io_send or engine_io_end.
typedef struct {
    // Returns the session's owner, or NULL after responding with a refusal. It may add headers.
    void *(*begin)(web_site *site, engine_session *session, http_connection *connection,
                   const http_request *request);
    void (*message)(void *owner, um_text message);
    // After engine_io_await_upgrade: the request for the WebSocket, to which it may add headers.
    void (*upgrading)(void *owner, http_connection *connection, const http_request *request);
    // The wait for it is over. It may yet come.
    void (*not_upgrading)(void *owner);
    // At each heartbeat. False ends the session.
    bool (*is_wanted)(void *owner);
    void (*ended)(void *owner);
} engine_application;

engine_io *engine_io_new(web_site *site, const engine_application *application);
// Every connection must have gone.
void engine_io_destroy(engine_io **self);

void engine_io_request(engine_io *self, http_connection *connection, const http_request *request);
void engine_io_upgrade(engine_io *self, http_connection *connection, const http_request *request);
// Whether a request from an address that is past its limits should still be taken: a poll or POST
// of a live session, or anything of a test player's.
bool engine_io_lets_through(const engine_io *self, const http_request *request, bool is_upgrade);
// Answers a slice of the polls that have something to carry, runs a slice of the timers, and
// returns the ms until there is more to do.
int64_t engine_io_work(engine_io *self);
bool engine_io_has_unfetched(const engine_io *self);

// For `begin`, in a polling session.
void engine_io_await_upgrade(engine_session *self);

// A message goes in a packet that starts with this.
#define ENGINE_IO_MESSAGE "4"
void engine_io_send(engine_session *self, um_text packet);
// Nothing more is read from it, and `ended` follows soon.
void engine_io_end(engine_session *self);

typedef struct {
    char string[21];
} engine_id;

engine_id engine_io_new_id(void);

#endif
