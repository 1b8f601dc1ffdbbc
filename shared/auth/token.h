// Players' tokens: fixed fields and a keyed BLAKE2b of them, in base64url. They name no algorithm,
// so there is none to swap.
#ifndef AUTH_TOKEN_H
#define AUTH_TOKEN_H

#include "auth/keyring.h"
#include "base/uuid.h"

enum { TOKEN_CHARACTERS = 88 };

// A guest's token is all that they have, and each connection renews it. An account's is replaced
// with its refresh token.
#define TOKEN_GUEST_LIFE_MS (INT64_C(365) * 24 * 60 * 60 * 1000)
#define TOKEN_ACCOUNT_LIFE_MAX_MS (INT64_C(24) * 60 * 60 * 1000)

typedef struct {
    player_id player;
    uint32_t epoch; // raising a player's epoch voids their earlier tokens
    int64_t expires_ms;
    bool is_signed_in, is_test_player;
} token_claims;

typedef struct {
    char string[TOKEN_CHARACTERS + 1];
} token_text;

token_text token_sign(const keyring *keys, const token_claims *claims);
// Whether one of these keys signed it. Expiry and epoch are the caller's to check.
bool token_verify(const keyring *keys, um_text token, token_claims *claims) UM_MUST_USE;

#endif
