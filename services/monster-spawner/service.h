// A wave's timeline, and the reward for each kill.
#ifndef MONSTER_SPAWNER_SERVICE_H
#define MONSTER_SPAWNER_SERVICE_H

#include "umpire/umpire.h"

extern const um_service monster_spawner_service;

#endif
