// What the kernel has received on a TCP connection. It has a file to itself because the header that
// declares these counts clashes with the one that libuv includes.
#ifndef GATEWAY_HTTP_RECEIVED_H
#define GATEWAY_HTTP_RECEIVED_H

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    int64_t packets, bytes;
} received_counts;

bool received_read(int fd, received_counts *counts);

#endif
