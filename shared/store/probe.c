#include "store/probe.h"

#include "base/clock.h"
#include "base/process.h"
#include "store/durability.h"
#include "store/slots.h"
#include "store/topology.h"

#include <pthread.h>
#include <sodium.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

enum { PROBE_PAUSE_MS = 100 };

struct primary_probe {
    store_url url;
    redis_node node;
    char tag[SLOT_TAG_BYTES];
    atomic_bool is_let_go; // by the thread or by the owner; whichever is second frees it
};

static void let_go(primary_probe *self) {
    if (!atomic_exchange(&self->is_let_go, true))
        return;
    sodium_memzero(&self->url, sizeof self->url);
    free(self);
}

// A redirection is good news too: the node is up, and can say where its slots have gone.
static bool can_serve(primary_probe *self, um_arena *memory) {
    redis_node *node = &self->node;
    if (!(node_is_open(node) || node_open(node)) || !durability_admit(node, memory))
        return false;
    if (!node_ask(node, memory, "EXISTS um:{%s}:barrier", self->tag))
        return node_error_starts(node, "MOVED ") || node_error_starts(node, "ASK ");
    return self->url.wait_replicas == 0 || replicas_are_ready(node, memory, um_text_of(self->tag));
}

static void *run(void *context) {
    primary_probe *self = context;
    um_arena *memory = um_arena_new();
    while (!atomic_load(&self->is_let_go) && !can_serve(self, memory)) {
        um_arena_clear(memory);
        clock_sleep_ms(PROBE_PAUSE_MS);
    }
    um_arena_destroy(&memory);
    node_fini(&self->node);
    let_go(self);
    return NULL;
}

primary_probe *probe_start(const redis_node *node, const char *tag) {
    primary_probe *self = um_memory_new(1, sizeof *self);
    self->url = *node->url;
    self->node = (redis_node){.address = node->address, .url = &self->url};
    (void)snprintf(self->tag, sizeof self->tag, "%s", tag);
    pthread_detach(thread_start(run, self));
    return self;
}

bool probe_has_succeeded(const primary_probe *self) {
    return atomic_load(&self->is_let_go);
}

void probe_abandon(primary_probe **self) {
    if (*self)
        let_go(*self);
    *self = NULL;
}
