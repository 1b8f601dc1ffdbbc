// Who can reach a gateway's ZeroMQ ports. `umpire up` takes the same options.
#ifndef SETTINGS_ZMQ_OPTIONS_H
#define SETTINGS_ZMQ_OPTIONS_H

#include "base/options.h"

typedef struct {
    const char *client_host, *worker_host; // NULL for the second means the same as the first
    const char *client_keys, *worker_keys; // folders; NULL leaves the port plain
    bool trusts_network;
} zmq_options;

#define ZMQ_OPTIONS_DEFAULTS ((zmq_options){.client_host = "127.0.0.1"})

// clang-format off
#define ZMQ_KEY_OPTIONS(self)                                                                      \
    {"worker-keys", "DIR", "Admit only the workers whose keys are in this folder",                 \
     .text = &(self)->worker_keys},                                                                \
    {"client-keys", "DIR", "Admit only the ZeroMQ clients whose keys are in this folder",          \
     .text = &(self)->client_keys},                                                                \
    {"trust-network", NULL, "Allow a ZeroMQ port beyond loopback without keys",                    \
     .flag = &(self)->trusts_network}

#define ZMQ_OPTIONS(self)                                                                          \
    {"zmq-bind", "ADDRESS", "Where both ZeroMQ ports listen", .text = &(self)->client_host},       \
    {"worker-bind", "ADDRESS", "Where the workers' port listens instead",                          \
     .text = &(self)->worker_host},                                                                \
    ZMQ_KEY_OPTIONS(self)
// clang-format on

static inline const char *zmq_options_worker_host(const zmq_options *self) {
    return self->worker_host ? self->worker_host : self->client_host;
}

// False if a port would be open to the network with no keys and no --trust-network. A host counts
// as loopback only when it is numeric.
bool zmq_options_check(const zmq_options *self, problem *why) UM_MUST_USE;

#endif
