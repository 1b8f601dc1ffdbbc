// The tower-defence halves of gameStart, moveStage and getState.
#ifndef STAGE_VALIDATOR_DEFENSE_H
#define STAGE_VALIDATOR_DEFENSE_H

#include "umpire/umpire.h"

// Starts a run on the payload's optional `map`, and writes the whole reply.
um_status defense_start(um_call *call);
um_status defense_move_stage(um_call *call, int64_t current_id, int64_t target_id);
// Adds the current run's public fields to the open map.
um_status defense_put_run(um_call *call, um_writer *open_map);

#endif
