// The current pack's maps, for a client to choose from and draw.
#ifndef PATHFINDER_CATALOGUE_H
#define PATHFINDER_CATALOGUE_H

#include "umpire/umpire.h"

// A larger map comes a band of rows at a time.
enum { CATALOGUE_BAND_CELLS_MAX = 1024 * 1024 };

// The handlers getMap and listMaps.
um_status catalogue_get_map(um_call *call);
um_status catalogue_list_maps(um_call *call);

#endif
