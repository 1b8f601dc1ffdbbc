// The logouts and bans that this gateway has heard of, until the tokens they void have expired.
#ifndef GATEWAY_REVOKED_H
#define GATEWAY_REVOKED_H

#include "auth/revocations.h"
#include "base/list.h"
#include "base/table.h"

typedef struct {
    uint32_t lowest_epoch;
    bool is_banned;
} player_standing;

typedef struct {
    table players;
    // By how long they last, so that each list expires from its front.
    list brief, lasting;
    bool has_erased; // so a player must be looked for in disguise too
} revoked_players;

void revoked_init(revoked_players *self);
void revoked_fini(revoked_players *self);
void revoked_add(revoked_players *self, const revocation *news);
player_standing revoked_standing(const revoked_players *self, player_id player);
void revoked_forget_expired(revoked_players *self, int64_t wall_ms);

#endif
