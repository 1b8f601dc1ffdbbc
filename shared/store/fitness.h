// Whether the Redis that we were given can keep our guarantees, and what to do if it cannot.
#ifndef STORE_FITNESS_H
#define STORE_FITNESS_H

#include "store/store.h"

typedef enum {
    FITNESS_OLD_VERSION,
    FITNESS_REPLICA,
    FITNESS_EVICTION,
    FITNESS_NO_LOG,
    FITNESS_LAZY_LOG,
    FITNESS_LOG_FAILED,
    FITNESS_CLOCK_SKEW,
    FITNESS_UNKNOWN,
    FITNESS_CONCERNS,
} fitness_concern;

// Zeroed, Redis has not been looked at yet.
typedef struct {
    bool is_checked;
    char version[32];
    char problems[FITNESS_CONCERNS][160]; // empty where all is well
} fitness;

// What Redis has said. Each text is empty if it would not.
typedef struct {
    um_text info;
    um_text appendfsync, no_fsync_on_rewrite;
    bool has_time;
    int64_t time_ms;
    int64_t asked_ms, answered_ms; // by our own clock
} fitness_facts;

// A figure in the text of INFO, or 0.
int64_t fitness_info_number(um_text info, const char *name);

void fitness_judge(const fitness_facts *facts, fitness *out);
// Asks and judges each primary, in four small commands. False, leaving `out` alone, while any of
// them cannot answer.
bool fitness_check(store *redis, arena *memory, int64_t (*wall_ms)(void), fitness *out) UM_MUST_USE;

// Logs each warning that is new or has changed, and each that has gone.
void fitness_log_changes(const fitness *before, const fitness *now);
// {checked, version, warnings: [{code, problem, guarantee, remedy}]}
void fitness_put(um_writer *out, const char *key, const fitness *self);

#endif
