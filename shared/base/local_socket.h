// Messages between programs on one machine, by a name in Linux's abstract namespace. Such a socket
// needs no folder and leaves nothing behind. It has no permissions, so check the other's user.
#ifndef BASE_LOCAL_SOCKET_H
#define BASE_LOCAL_SOCKET_H

#include <sys/types.h>

typedef struct {
    char string[96];
} local_name;

// Each returns a descriptor, or -1 with errno set. Accepting from a listener never blocks.
int local_socket_listen(const local_name *name);
int local_socket_dial(const local_name *name);
// The user at the other end, or (uid_t)-1.
uid_t local_socket_peer(int connection);
// As recv, giving up after that long.
ssize_t local_socket_receive(int connection, void *out, size_t room, int seconds);

#endif
