// The handlers that search: a player's findPath and findPaths, and the route that other workers
// ask for.
#ifndef PATHFINDER_PATHS_H
#define PATHFINDER_PATHS_H

#include "umpire/umpire.h"

enum {
    // A longer trace is cut here, and the search goes on. It covers any search on 64 by 64 cells.
    PATHS_TRACE_STEPS_MAX = 4096,
    PATHS_QUERIES_MAX = 256,
    // In all the paths of one reply.
    PATHS_REPLY_CELLS_MAX = 1024 * 1024,
};

um_status paths_find(um_call *call);
um_status paths_find_many(um_call *call);
um_status paths_answer_route(um_call *call);

#endif
