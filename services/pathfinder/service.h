// The pathfinder: shortest paths for players and for other workers, danger zones, and history.
#ifndef PATHFINDER_SERVICE_H
#define PATHFINDER_SERVICE_H

#include "games/paths/grid.h"

enum {
    // What one client request's searches share by default, in the unit of search.h. A purchase that
    // asks for a route may have to wait this long.
    PATHS_CLIENT_WORK_DEFAULT = 2 * 1024 * 1024,
    // A map that is sent has taken time to read, and anyone can send the hardest.
    PATHS_SENT_WORK_MAX = 1024 * 1024,
    PATHS_PREPARED_BYTES_MAX = 256 * 1024 * 1024, // for each pack
    // A longer trace is cut here, and the search goes on. It covers any search on 64 by 64 cells.
    PATHS_TRACE_STEPS_MAX = 4096,
    PATHS_QUERIES_MAX = 256,
    PATHS_WALLS_MAX = 4096,
    PATHS_REPLY_CELLS_MAX = 1024 * 1024, // in all the paths of one reply
    PATHS_FIELD_CELLS_MAX = 512 * 512,   // a larger map needs a `range`
    PATHS_BAND_CELLS_MAX = 1024 * 1024,  // getMap gives a larger map a band of rows at a time
};

extern const um_service pathfinder_service;
// The setting --search-work.
extern int64_t paths_client_work;

// --- searches.c: findPath, findPaths, getDistanceField, and the route that other workers ask for.

um_status paths_find(um_call *call);
um_status paths_find_many(um_call *call);
um_status paths_get_field(um_call *call);
um_status paths_answer_route(um_call *call);

// --- maps.c: the current pack's maps, for a client to choose from and draw.

// The map of a request that names none, and the one that has danger zones.
#define PATHS_CITY "city"

um_text paths_map_asked(const um_call *call);
// False means "return UM_STOP".
bool paths_find_map(um_call *call, const um_pack *pack, um_text name, grid *out) UM_MUST_USE;
um_status paths_get_map(um_call *call);
um_status paths_list_maps(um_call *call);

// --- documents.c: a player's danger zones, which are squares on the city that findPath can avoid,
// and a signed-in player's latest searches.

#define DANGERS_DOCUMENT "um:dangers"

enum {
    DANGERS_MIN = 3,
    DANGERS_MAX = 7,
    DANGER_RADIUS = 2,
    DANGER_SIDE = 2 * DANGER_RADIUS + 1,
    DANGERS_CELLS_MAX = DANGERS_MAX * DANGER_SIDE * DANGER_SIDE,
};

typedef struct {
    grid_cell centres[DANGERS_MAX];
    size_t count;
    grid_cell start;
} dangers;

// The count is 0 when none were rolled, or when a new pack's city no longer fits them.
void dangers_read(um_call *call, const grid *city, dangers *out);
bool dangers_cover(const dangers *self, grid_cell cell);
// Every cell of every zone, not clipped to the map. Returns their number.
size_t dangers_list_cells(const dangers *self, grid_cell out[DANGERS_CELLS_MAX]);
// Adds the key "dangers".
void dangers_put_centres(um_writer *out, const dangers *self);

// The handler getDangers.
um_status dangers_get(um_call *call);

#define HISTORY_DOCUMENT "um:pathHistory"

enum { HISTORY_SEARCHES_MAX = 10 };

// What was asked. Two searches that agree in all of this are the same one.
typedef struct {
    um_text map;
    grid_cell start, goal;
    bool diagonal, avoid_dangers;
} history_search;

// Puts the search at the top. Writes nothing for a guest.
void history_record(um_call *call, const history_search *search, double length);

// The handler getPathHistory.
um_status history_get(um_call *call);

#endif
