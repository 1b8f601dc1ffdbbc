// The distance from every cell to one goal, and the way to step: one search for a whole crowd.
#ifndef PATHFINDER_FIELD_H
#define PATHFINDER_FIELD_H

#include "umpire/umpire.h"

// A larger map needs a `range`, which keeps the field to a square around the goal.
enum { FIELD_CELLS_MAX = 512 * 512 };

// The handler getDistanceField.
um_status field_get(um_call *call);

#endif
