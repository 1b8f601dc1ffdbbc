// Socket.IO, over Engine.IO.
#ifndef GATEWAY_WEB_SOCKET_IO_H
#define GATEWAY_WEB_SOCKET_IO_H

#include "engine_io.h"

// --- The framing of a Socket.IO 5 packet: TYPE[ATTACHMENTS-][NAMESPACE,][ACK][JSON].

typedef enum {
    SOCKET_IO_CONNECT,
    SOCKET_IO_DISCONNECT,
    SOCKET_IO_EVENT,
    SOCKET_IO_ACK,
    SOCKET_IO_CONNECT_ERROR,
    SOCKET_IO_BINARY_EVENT,
    SOCKET_IO_BINARY_ACK,
} socket_io_type;

typedef struct {
    socket_io_type type;
    um_text space; // empty for the main namespace
    bool has_ack;
    uint64_t ack; // below 10^16
    um_text json; // not yet checked
} socket_io_packet;

bool socket_io_packet_parse(um_text text, socket_io_packet *packet) UM_MUST_USE;

// --- Socket.IO 5 on an Engine.IO session: requests are the event `event`, replies the event
// `response` or an ack, and pushes go by their own names.

extern const engine_application socket_io_application;

#endif
