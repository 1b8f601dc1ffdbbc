// Checks a path against the map, a step at a time. It shares nothing with the search.
#ifndef UMPIRE_PATH_WALK_H
#define UMPIRE_PATH_WALK_H

#include "base/problem.h"
#include "game/grid.h"

typedef struct {
    const grid *map;
    grid_cell start, goal;
    bool diagonal;
    const grid_cell *cells; // every cell, with both ends
    size_t count;           // 0 when there is no path
    double length;
} walk;

// True when the cells lead from start to goal by legal steps, which add up to `length`.
bool walk_check(const walk *self, problem *why) UM_MUST_USE;

#endif
