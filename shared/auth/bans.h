// Who is banned. The set stops sign-ins, and the revocation stops the tokens already given out.
#ifndef AUTH_BANS_H
#define AUTH_BANS_H

#include "base/uuid.h"
#include "store/store.h"

// A set of uuids. It has the accounts' hash tag, since their script reads it.
#define KEY_BANS "um:{accounts}:bans"

// False if the store failed, perhaps half way. Calling it again finishes the job.
bool bans_set(store *redis, arena *memory, player_id player, bool is_banned,
              bool *has_changed) UM_MUST_USE;

#endif
