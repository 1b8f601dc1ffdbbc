// The tower-defence half of gameEnd.
#ifndef SCORE_DEFENSE_H
#define SCORE_DEFENSE_H

#include "umpire/umpire.h"

// Ranks the score, saves the gold earned, clears the run, and writes the whole reply.
um_status defense_end(um_call *call);

#endif
