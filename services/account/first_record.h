// Only a player with a lasting record can be sent a gift or a grant, so every account has one.
#ifndef ACCOUNT_FIRST_RECORD_H
#define ACCOUNT_FIRST_RECORD_H

#include "base/uuid.h"
#include "umpire/umpire.h"

enum { TTL_OF_A_LASTING_KEY = -1 };

// False if it is worth trying again. It does not stop the call. A full store leaves it to the
// player's next sign-in.
bool first_record_ensure(um_call *call, player_id player);

#endif
