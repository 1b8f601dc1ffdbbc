// Starting, rejoining and moving through a run with client combat.
#ifndef STAGE_VALIDATOR_COMBAT_H
#define STAGE_VALIDATOR_COMBAT_H

#include "umpire/umpire.h"

um_status combat_start(um_call *call);
um_status combat_move_stage(um_call *call);

#endif
