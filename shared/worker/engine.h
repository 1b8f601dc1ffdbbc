// Serves all the jobs that are waiting: one read for the records that it lacks, the handlers, one
// commit, and again for those whose record had changed meanwhile. It touches no socket.
#ifndef WORKER_ENGINE_H
#define WORKER_ENGINE_H

#include "store/players.h"
#include "worker/batch.h"

typedef struct engine engine;

// Everything in it is borrowed.
typedef struct {
    const call_host *host;
    player_store *players;
    size_t cache_bytes;
    // Called before each job, to show that the worker is not stuck, and returns a steady time.
    int64_t (*step_us)(void *context);
    int64_t (*wall_ms)(void *context);
    void *context;
    bool has_fixed_stamps; // for a rig, whose messages must draw the same numbers in every run
} engine_settings;

typedef struct {
    bool store_failed;
    size_t credit; // about as many jobs as one batch has time for
    size_t served, conflicts;
    int64_t handler_us;
    // Scores that are committed, and yet to be applied. Valid until the next serve.
    const outbox_entry *effects;
    size_t effect_count;
} engine_report;

engine *engine_new(const engine_settings *settings);
void engine_destroy(engine **self);
// Gives each job an outcome. Those that there was no time for stay OUTCOME_RETURNED.
engine_report engine_serve(engine *self, const job_batch *batches, size_t batch_count);

#endif
