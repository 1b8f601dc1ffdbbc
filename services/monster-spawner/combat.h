// Paying for the kills that a page reports, in a run with client combat.
#ifndef MONSTER_SPAWNER_COMBAT_H
#define MONSTER_SPAWNER_COMBAT_H

#include "umpire/umpire.h"

um_status combat_kill(um_call *call);

#endif
