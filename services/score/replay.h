// getReplay: the run behind a leaderboard's row.
#ifndef SCORE_REPLAY_H
#define SCORE_REPLAY_H

#include "umpire/umpire.h"

extern const um_field replay_fields[];

um_status replay_get(um_call *call);

#endif
