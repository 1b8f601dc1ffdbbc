// A tower-defence run.
#ifndef GAME_DEFENSE_H
#define GAME_DEFENSE_H

#include "umpire/umpire.h"

// Journals the loss of the current defence run's gold. The caller then replaces the run.
um_status defense_abandon(um_call *call);

#endif
