// One --gateway, and the addresses that it stands for at present. A name is looked up again and
// again on a thread of its own, so a slow name server delays neither the work nor another name.
#ifndef WORKER_RESOLVER_H
#define WORKER_RESOLVER_H

#include "umpire/base.h"

// Further gateways are left out. The size is that of a Unix socket's path.
enum { GATEWAY_ADDRESSES_MAX = 64, GATEWAY_ADDRESS_BYTES = 108 };

// Each is IP:PORT, [IP]:PORT or a path.
typedef struct {
    char items[GATEWAY_ADDRESSES_MAX][GATEWAY_ADDRESS_BYTES];
    size_t count;
} gateway_addresses;

typedef struct {
    bool (*look_up)(const char *host, int port, gateway_addresses *found, um_problem *why);
    int64_t interval_ms;
} name_service;

extern const name_service name_service_of_system;

typedef struct resolver resolver;

// `text` is HOST, HOST:PORT or the absolute path of a Unix socket.
resolver *resolver_new(um_text text, const name_service *service, um_problem *why) UM_MUST_USE;
// Does not wait for a lookup that is under way.
void resolver_destroy(resolver **self);
// Adds the last answer to `all`. A lookup that fails leaves the answer before it standing. False
// until the first lookup has ended.
bool resolver_collect(resolver *self, gateway_addresses *all);

bool gateway_addresses_have(const gateway_addresses *self, const char *address);
// Does nothing if it is there already, or there is no room.
void gateway_addresses_add(gateway_addresses *self, const char *address);

#endif
