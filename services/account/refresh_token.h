// Refresh tokens. One names its player and its session, and has a secret that every refresh
// replaces. Redis keeps only a hash of the session's name and of the current secret.
#ifndef ACCOUNT_REFRESH_TOKEN_H
#define ACCOUNT_REFRESH_TOKEN_H

#include "visit.h"

enum { REFRESH_TOKEN_CHARACTERS = 86 };

typedef struct {
    player_id player;
    uint8_t session[VISIT_DIGEST_BYTES], secret[VISIT_DIGEST_BYTES];
    // Tells a mangled token from a used one, so that only the second ends its session.
    uint8_t seal[VISIT_DIGEST_BYTES];
} refresh_token;

// The first of a new session.
refresh_token refresh_token_first(const account_visit *visit, player_id player);
// It follows from the old token and the attempt, so a retry makes the same one without its being
// stored.
refresh_token refresh_token_next(const account_visit *visit, const refresh_token *old);

um_text refresh_token_format(const account_visit *visit, const refresh_token *self);
bool refresh_token_parse(const account_visit *visit, um_text text, refresh_token *out) UM_MUST_USE;

um_text refresh_token_session_hash(const account_visit *visit, const refresh_token *self);
um_text refresh_token_secret_hash(const account_visit *visit, const refresh_token *self);

#endif
