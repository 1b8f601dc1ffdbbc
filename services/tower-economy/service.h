// Placing, upgrading and selling towers.
#ifndef TOWER_ECONOMY_SERVICE_H
#define TOWER_ECONOMY_SERVICE_H

#include "umpire/umpire.h"

extern const um_service tower_economy_service;

#endif
