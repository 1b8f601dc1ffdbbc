// Plain TCP sockets on 127.0.0.1. Each returns a descriptor, or fails the test.
#ifndef SUPPORT_LOOPBACK_H
#define SUPPORT_LOOPBACK_H

int loopback_listen(int port, int backlog);
int loopback_dial(int port);

#endif
