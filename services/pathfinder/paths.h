// The handlers that search: a player's findPath, and the route that other workers ask for.
#ifndef PATHFINDER_PATHS_H
#define PATHFINDER_PATHS_H

#include "umpire/umpire.h"

// A longer trace is cut here, and the search goes on. It covers any search on 64 by 64 cells.
enum { PATHS_TRACE_STEPS_MAX = 4096 };

um_status paths_find(um_call *call);
um_status paths_answer_route(um_call *call);

#endif
