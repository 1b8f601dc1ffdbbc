// The framing of a Socket.IO 5 packet: TYPE[ATTACHMENTS-][NAMESPACE,][ACK][JSON].
#ifndef GATEWAY_WEB_SOCKET_IO_PACKET_H
#define GATEWAY_WEB_SOCKET_IO_PACKET_H

#include "umpire/umpire.h"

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

#endif
