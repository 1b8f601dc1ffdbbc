// How a worker with no settings finds the `umpire up` on its machine: it dials a local socket named
// after the cluster's ZeroMQ port, and is told where the gateways and Redis are. That may include a
// password, so each side deals only with its own user.
#ifndef SETTINGS_BOOTSTRAP_H
#define SETTINGS_BOOTSTRAP_H

#include "umpire/base.h"
#include "umpire/options.h"

typedef struct {
    um_option_list gateways; // their workers' ports
    const char *redis_url;
    const char *keys; // a folder, or NULL
} bootstrap_info;

// A listener, or -1 after a warning: the cluster can serve without it.
int bootstrap_listen(int zmq_port);
// Answers a worker, if one is waiting.
void bootstrap_give(int listener, const bootstrap_info *given);
// What it fills in lives in the arena.
bool bootstrap_ask(int zmq_port, um_arena *memory, bootstrap_info *out,
                   um_problem *why) UM_MUST_USE;

#endif
