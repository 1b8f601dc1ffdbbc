// The pathfinder: shortest paths for players and for other workers, danger zones, and history.
#ifndef PATHFINDER_SERVICE_H
#define PATHFINDER_SERVICE_H

#include "umpire/umpire.h"

extern const um_service pathfinder_service;

#endif
