// A pack's maps as handlers meet them, and the search memory that is kept with the pack.
#ifndef PATHFINDER_ATLAS_H
#define PATHFINDER_ATLAS_H

#include "game/paths/astar.h"

// The map of findPath when none is named, and the one that has danger zones.
#define ATLAS_CITY "city"

// False means "return UM_STOP".
bool atlas_find_map(um_call *call, const um_pack *pack, um_text name, grid *out) UM_MUST_USE;
// Likewise false when the search gave up. Finding no path is a result.
bool atlas_search(um_call *call, const um_pack *pack, const astar_query *query,
                  astar_result *out) UM_MUST_USE;

#endif
