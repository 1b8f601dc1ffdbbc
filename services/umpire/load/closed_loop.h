// Drives many players in one thread. Each sends its next request when the last is answered.
#ifndef UMPIRE_LOAD_CLOSED_LOOP_H
#define UMPIRE_LOAD_CLOSED_LOOP_H

#include "results.h"

// Each connection takes two file descriptors, of the 1024 that a process usually gets.
enum { LOAD_PLAYERS_MAX = 100000, LOAD_CONNECTIONS_MAX = 256 };

typedef struct {
    const char *host;
    int port;
    um_text client_version;
    int64_t players, connections, seconds;
} load_plan;

// Sets every player up, and only then starts the clock. A player stops at a final refusal, which is
// counted in the results. False means that the run could not be made at all.
bool closed_loop_run(const load_plan *plan, load_results *results, problem *why) UM_MUST_USE;

#endif
