// The worker that counts items, settles finished runs and reads leaderboards.
#ifndef SCORE_SERVICE_H
#define SCORE_SERVICE_H

#include "umpire/umpire.h"

extern const um_service score_service;

#endif
