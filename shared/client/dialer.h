// Keeps a DEALER connected to one gateway, with or without CURVE.
//
// libzmq dials again after a broken connection, but only ever with the keys that it began with, and
// not at all after a refusal. This dials again with what the folder holds by then, and tries each
// gateway key in turn, so that either side's key can change without a restart.
#ifndef CLIENT_DIALER_H
#define CLIENT_DIALER_H

#include "auth/curve.h"

#include <czmq.h>

typedef struct dialer dialer;

typedef enum {
    DIALER_QUIET,
    DIALER_CONNECTED,
    DIALER_LOST,
    DIALER_REFUSED, // with every key that there is; dialer_trouble says more
} dialer_event;

// `address` is HOST:PORT or a local socket's absolute path, and `keys` is a folder, or NULL for
// none. The socket and `keys` are borrowed, and must outlast the dialer.
dialer *dialer_new(zsock_t *socket, const char *address, const char *keys, curve_role role,
                   um_problem *why) UM_MUST_USE;
void dialer_destroy(dialer **self);

// Call dialer_next until it is quiet, when this descriptor is readable or the wait is 0.
int dialer_descriptor(const dialer *self);
// The lesser of `timeout_ms` and the time until it must dial again.
int64_t dialer_wait_ms(const dialer *self, int64_t timeout_ms);
dialer_event dialer_next(dialer *self);
// Why handshakes keep failing, or NULL if they do not.
const char *dialer_trouble(const dialer *self);

#endif
