// What a defence run's reply tells of its pack: prices, and where to build. Players on the same
// pack share one catalog.
#ifndef UMPIRE_LOAD_CATALOG_H
#define UMPIRE_LOAD_CATALOG_H

#include "umpire/value.h"

enum { CATALOG_TYPES_MAX = 32, CATALOG_LEVELS_MAX = 8, CATALOG_CELLS_MAX = 64, CATALOGS_MAX = 256 };

typedef struct {
    int32_t x, y;
} load_cell;

typedef struct {
    int64_t id, costs[CATALOG_LEVELS_MAX];
    size_t level_count;
    bool is_starter;
} catalog_type;

typedef struct {
    uint64_t fingerprint;
    catalog_type types[CATALOG_TYPES_MAX]; // the cheapest first
    size_t type_count, towers_max;
    load_cell cells[CATALOG_CELLS_MAX]; // the best first: beside the monsters' way
    size_t cell_count;
    bool cells_may_block; // the map has no wall to build on, so towers stand in the way
} catalog;

// Zeroed, it is empty.
typedef struct {
    catalog *items[CATALOGS_MAX];
    size_t count;
} catalog_shelf;

void catalog_shelf_fini(catalog_shelf *self);
// NULL if the run lists no towers or cells, or if the shelf is full.
const catalog *catalog_of_run(catalog_shelf *shelf, const um_value *run);
const catalog_type *catalog_find_type(const catalog *self, int64_t id);

#endif
