// The fast search for shortest paths, with four neighbours or eight, where every open cell costs
// the same. It ignores a grid's terrain costs: those need astar.h. Lengths are compared exactly.
//
// A `search_map` is what is worked out once for a map. A `search` is the memory that queries work
// in: one serves any number of maps, and once it has grown a query allocates and clears nothing.
#ifndef GAMES_PATHS_SEARCH_H
#define GAMES_PATHS_SEARCH_H

#include "games/paths/grid.h"

// A unit of work is one small step, such as following a few links. finder.h compares it with A*.
enum { SEARCH_WORK_MAX = 8 * 1024 * 1024 };

typedef struct search search;
typedef struct search_map search_map;

typedef enum {
    SEARCH_ONCE,  // the least preparation, for a map that serves one request
    SEARCH_OFTEN, // also the tables that make each query faster, if the map is small enough
} search_use;

typedef struct {
    search_map *map;
    grid_cell start, goal;
    bool diagonal;
    const grid_cell *walls; // for this query alone; those outside the map are ignored
    size_t wall_count;
    bool every_cell; // otherwise the path is its two ends and the cells where it turns
    size_t work_max; // 0, or anything over SEARCH_WORK_MAX, means SEARCH_WORK_MAX
} search_query;

typedef enum { SEARCH_FOUND, SEARCH_NO_PATH, SEARCH_GAVE_UP } search_outcome;

typedef struct {
    search_outcome outcome;
    const grid_cell *path; // valid until the next query; one cell when the start is the goal
    size_t path_count;
    double length;
    size_t work; // spent; it may pass `work_max` by one step's worth
} search_result;

// Keeps no pointer into `cells`. Queries write to the map, so it belongs to one thread.
search_map *search_map_new(const grid *cells, search_use use);
void search_map_destroy(search_map **self);
// Builds the tables for four neighbours or eight now. Otherwise the first such query does.
void search_map_prepare(search_map *self, bool diagonal);
// The memory that the map holds now.
size_t search_map_bytes(const search_map *self);

search *search_new(void);
void search_destroy(search **self);
// There is no path from or to a wall, or a cell outside the map.
search_result search_find(search *self, const search_query *query);
// Of the cells that the start can reach, lists in `path` those nearest the goal in a straight line.
// The goal must be on the map. The list outlasts later calls of search_find.
search_result search_nearest(search *self, const search_query *query);

#endif
