// Socket.IO 5 on an Engine.IO session: requests are the event `event`, replies the event `response`
// or an ack, and pushes go by their own names.
#ifndef GATEWAY_WEB_SOCKET_IO_H
#define GATEWAY_WEB_SOCKET_IO_H

#include "engine_io.h"

extern const engine_application socket_io_application;

#endif
