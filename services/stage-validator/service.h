// The worker that starts runs, rules on stage moves and shows a player's state.
#ifndef STAGE_VALIDATOR_SERVICE_H
#define STAGE_VALIDATOR_SERVICE_H

#include "umpire/umpire.h"

extern const um_service stage_validator_service;

#endif
