// A* over a map's corners, guided by its landmarks. It knows nothing of a query's own walls.
#ifndef GAME_PATHS_CORNER_SEARCH_H
#define GAME_PATHS_CORNER_SEARCH_H

#include "game/paths/frontier.h"
#include "game/paths/landmarks.h"
#include "game/paths/polyline.h"
#include "game/paths/search.h"

typedef struct {
    const bit_grid *open;
    const corners *graph;
    const landmarks *marks; // for the query's number of neighbours
    frontier *seen;
    corner_links *near; // scratch
} corner_search;

// The ends must be connected. `path` arrives holding the goal, and is extended back to the start.
search_outcome corner_search_find(const corner_search *self, const search_query *query,
                                  polyline *path);

#endif
