// A worker's life: wait for batches, serve them, and between batches look after the store.
#ifndef WORKER_RUNTIME_H
#define WORKER_RUNTIME_H

#include "store/store.h"
#include "worker/call.h"
#include "worker/links.h"
#include "worker/monitor.h"

// Everything in it is borrowed.
typedef struct {
    const um_service *service;
    call_runner *runner; // NULL for the one that batches reads of Redis
    store *redis;
    gateway_links *links;
    worker_monitor *monitor;
    size_t cache_bytes;
    const char *health_file; // may be NULL
    int stop_fd;             // turns readable when it is time to stop
} runtime_settings;

// Returns once it has been told to stop and has drained.
void runtime_run(const runtime_settings *settings);

#endif
